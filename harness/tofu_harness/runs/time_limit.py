"""How long we wait for a run before we cancel it."""

import re
from collections.abc import Callable, Mapping

from tofu_harness.runs.jobs import DeployedJob

SETTING = "FLUID_DATABRICKS_RUN_TIMEOUT_SECONDS"
_DEFAULT_SECONDS = 3600
_MARGIN_SECONDS = 900


def duration(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minute:02}m{second:02}s"
    return f"{minute}m{second:02}s" if minute else f"{second}s"


def time_limit_seconds(job: DeployedJob, environment: Mapping[str, str], warn: Callable[[str], None]) -> int:
    given = environment.get(SETTING, "").strip()
    if re.fullmatch("[0-9]{1,9}", given) and int(given):
        return int(given)
    cap = max(_DEFAULT_SECONDS, job.limit_seconds + _MARGIN_SECONDS)
    if given:
        warn(f"{SETTING}='{given[:40]}' is not a whole number of seconds above 0; waiting up to {duration(cap)}")
    return cap

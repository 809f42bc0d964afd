"""This module decides how long the harness waits for a run before it cancels it."""

import re
from collections.abc import Callable, Mapping

from tofu_harness.runs.jobs import DeployedJob

TIME_LIMIT_VARIABLE = "FLUID_DATABRICKS_RUN_TIMEOUT_SECONDS"
_DEFAULT_SECONDS = 3600
_MARGIN_SECONDS = 900
_MAX_QUOTED_LENGTH = 40


def format_duration(seconds: float) -> str:
    """Returns a duration as text, such as `7s`, `2m05s` or `1h00m00s`."""
    whole_minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(whole_minutes, 60)
    if hour:
        return f"{hour}h{minute:02}m{second:02}s"
    if minute:
        return f"{minute}m{second:02}s"
    return f"{second}s"


def time_limit_seconds(job: DeployedJob, environment: Mapping[str, str], warn: Callable[[str], None]) -> int:
    """Returns the limit that the environment sets. The default is an hour, or a margin over the job's own limit."""
    default = max(_DEFAULT_SECONDS, job.limit_seconds + _MARGIN_SECONDS)
    given = environment.get(TIME_LIMIT_VARIABLE, "").strip()
    if not given:
        return default
    if re.fullmatch("[0-9]{1,9}", given) and int(given) > 0:
        return int(given)
    warn(
        f"{TIME_LIMIT_VARIABLE}='{given[:_MAX_QUOTED_LENGTH]}' is not a whole number of seconds above 0; "
        f"waiting up to {format_duration(default)}"
    )
    return default

"""Reads a contract's builds."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from fake_databricks.core.documents import Field
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.time_zones import time_zone
from tofu_harness.contract import fields
from tofu_harness.contract.cron import to_quartz
from tofu_harness.contract.dbt_project import read_project
from tofu_harness.contract.model import Build, Expose, Schedule


def read_build(build: Field, position: int, exposes: Sequence[Expose], base: Path) -> Build:
    fields.reads(build, "id", "engine", "repository", "properties", "outputs", "execution")
    execution = fields.reads(build["execution"], "trigger", "retries", "runtime")
    properties = fields.reads(build["properties"], "model", "full_refresh")
    trigger = fields.reads(execution["trigger"], "type", "cron", "schedule", "timezone")
    retries = fields.reads(execution["retries"], "maxAttempts", "initialDelay")
    runtime = fields.reads(execution["runtime"], "platform", "timeout")
    fields.only(build["engine"], "dbt")
    fields.only(runtime["platform"], "databricks")
    implied = "schedule" if trigger["cron"] or trigger["schedule"] else "manual"
    kind = trigger["type"].choice(("manual", "schedule", "continuous"), implied)
    attempts = retries["maxAttempts"].integer(1, least=1, most=1000)
    if kind == "continuous" and attempts > 1:
        retries.fail("a continuous job restarts by itself, and cannot have retries")
    model = properties["model"].optional_text()
    if model is not None and not re.fullmatch(r"\w[\w.]*", model):
        properties["model"].fail("must be the name of one dbt model")
    return Build(
        # The job's tag is made from this key and found by it.
        key=fields.identifier(build["id"]) if build["id"] else f"build_{position}",
        files=read_project(build["repository"], base),
        model=model,
        outputs=_outputs(build["outputs"], model, exposes),
        schedule=_schedule(trigger) if kind == "schedule" else None,
        continuous=kind == "continuous",
        attempts=attempts,
        retry_delay_ms=fields.milliseconds(retries["initialDelay"]),
        timeout_seconds=math.ceil(fields.milliseconds(runtime["timeout"]) / 1000),
        allows_full_refresh=properties["full_refresh"].flag(True),
    )


def _outputs(named: Field, model: str | None, exposes: Sequence[Expose]) -> tuple[Expose, ...]:
    by_id = {expose.id: expose for expose in exposes}
    return (
        tuple(by_id[each.choice(by_id)] for each in named)
        or tuple(expose for expose in exposes if expose.table == (model or "").lower())
        or tuple(exposes)
    )


def _schedule(trigger: Field) -> Schedule:
    cron, zone = trigger["schedule"] if trigger["schedule"] else trigger["cron"], trigger["timezone"]
    expression, zone_name = cron.text(), zone.text("UTC")
    try:
        time_zone(zone_name)
        return Schedule(to_quartz(expression), zone_name)
    except InvalidParameter:
        return zone.fail(f"'{zone_name}' is not a time zone, such as Europe/Berlin")
    except ValueError as error:
        return cron.fail(f"'{expression}' cannot be a schedule: {error}")

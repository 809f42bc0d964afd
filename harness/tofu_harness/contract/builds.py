"""This module reads a contract's builds."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from fake_databricks.core.documents import Field
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.time_zones import time_zone
from tofu_harness.contract import fields
from tofu_harness.contract.cron import to_quartz
from tofu_harness.contract.dbt_project import read_project
from tofu_harness.contract.model import Build, Expose, Schedule

_TriggerType = Literal["manual", "schedule", "continuous"]

_TRIGGER_TYPES: tuple[_TriggerType, ...] = ("manual", "schedule", "continuous")
_MAX_ATTEMPTS = 1000


def read_build(build: Field, position: int, exposes: Sequence[Expose], contract_folder: Path) -> Build:
    """Reads one entry of `builds`, with its dbt project. `position` gives a key to a build that has no id."""
    _refuse_misspellings(build)
    trigger = build["execution"]["trigger"]
    retries = build["execution"]["retries"]
    runtime = build["execution"]["runtime"]
    fields.refuse_unless(build["engine"], "dbt")
    fields.refuse_unless(runtime["platform"], "databricks")
    trigger_type = _trigger_type(trigger)
    attempts = retries["maxAttempts"].integer(1, least=1, most=_MAX_ATTEMPTS)
    if trigger_type == "continuous" and attempts > 1:
        retries.fail("a continuous job restarts by itself, and cannot have retries")
    model = _model(build["properties"]["model"])
    return Build(
        key=fields.identifier(build["id"]) if build["id"] else f"build_{position}",
        files=read_project(build["repository"], contract_folder),
        model=model,
        outputs=_outputs(build["outputs"], model, exposes),
        schedule=_schedule(trigger) if trigger_type == "schedule" else None,
        continuous=trigger_type == "continuous",
        attempts=attempts,
        retry_delay_ms=fields.milliseconds(retries["initialDelay"]),
        timeout_seconds=math.ceil(fields.milliseconds(runtime["timeout"]) / 1000),
        allows_full_refresh=build["properties"]["full_refresh"].flag(default=True),
    )


def _refuse_misspellings(build: Field) -> None:
    fields.refuse_misspellings(build, "id", "engine", "repository", "properties", "outputs", "execution")
    execution = build["execution"]
    fields.refuse_misspellings(execution, "trigger", "retries", "runtime")
    fields.refuse_misspellings(build["properties"], "model", "full_refresh")
    fields.refuse_misspellings(execution["trigger"], "type", "cron", "schedule", "timezone")
    fields.refuse_misspellings(execution["retries"], "maxAttempts", "initialDelay")
    fields.refuse_misspellings(execution["runtime"], "platform", "timeout")


def _trigger_type(trigger: Field) -> _TriggerType:
    implied = "schedule" if trigger["cron"] or trigger["schedule"] else "manual"
    return trigger["type"].choice(_TRIGGER_TYPES, default=implied)


def _model(field: Field) -> str | None:
    model = field.optional_text()
    if model is not None and not re.fullmatch(r"\w[\w.]*", model):
        field.fail("must be the name of one dbt model")
    return model


def _outputs(output_list: Field, model: str | None, exposes: Sequence[Expose]) -> tuple[Expose, ...]:
    """A build fills the tables that it lists. If it lists none, it fills the one named after its model, or else all."""
    by_id = {expose.id: expose for expose in exposes}
    listed = tuple(by_id[output.choice(by_id)] for output in output_list)
    if listed:
        return listed
    named_after_model = tuple(expose for expose in exposes if model and expose.table == model.lower())
    return named_after_model or tuple(exposes)


def _schedule(trigger: Field) -> Schedule:
    cron = trigger["schedule"] or trigger["cron"]
    expression = cron.text()
    zone_name = trigger["timezone"].text("UTC")
    try:
        time_zone(zone_name)
        return Schedule(to_quartz(expression), zone_name)
    except InvalidParameter:
        trigger["timezone"].fail(f"'{zone_name}' is not a time zone, such as Europe/Berlin")
    except ValueError as error:
        cron.fail(f"'{expression}' cannot be a schedule: {error}")

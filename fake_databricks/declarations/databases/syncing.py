"""This module holds what the synced tables of both database APIs share. No row is ever copied."""

from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.declarations.catalog_entries import split_full_name
from fake_databricks.declarations.phases import failure_of, phase_of
from fake_databricks.resources.rules import at_most_one_of

_STATES = {
    "working": ("SYNCED_TABLE_PROVISIONING", "PROVISIONING"),
    "done": ("SYNCED_TABLE_ONLINE", "ACTIVE"),
    "failed": ("SYNCED_TABLE_OFFLINE_FAILED", "FAILED"),
}


def check_sync_spec(spec: Json) -> None:
    split_full_name(required(spec, "source_table_full_name", "spec."))
    at_most_one_of("existing_pipeline_id", "new_pipeline_spec")(spec)


def sync_status(table: Json) -> Json:
    detailed_state, provisioning_state = _STATES[phase_of(table)]
    return without_empty(
        detailed_state=detailed_state,
        unity_catalog_provisioning_state=provisioning_state,
        message=failure_of(table),
        pipeline_id=table["spec"].get("existing_pipeline_id"),
    )

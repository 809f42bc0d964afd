"""A contract as the files of an OpenTofu module. An address depends on names alone, never on values."""

import hashlib
import json
import re
from collections.abc import Iterator

from fake_databricks.core.json_objects import Json, without_empty
from tofu_harness.contract.dbt_project import PROJECT_FILE
from tofu_harness.contract.model import BUILD_TAG, PRODUCT_TAG, Build, Contract, Expose, Tags
from tofu_harness.module.configuration import DATABRICKS

Block = tuple[str, Json]
"""An address, and its body."""

_METASTORE = "data.databricks_current_metastore.this"
_DEPLOYER = "data.databricks_current_user.me"
_WAREHOUSE = "${var.warehouse_id}"


def compile_contract(contract: Contract) -> dict[str, bytes]:
    module: Json = {
        "terraform": {"required_providers": {"databricks": {"source": DATABRICKS}}},
        "variable": {"warehouse_id": {"type": "string"}},
    }
    for address, body in _blocks(contract):
        mode, kind, name = ["resource", *address.split(".")][-3:]
        module.setdefault(mode, {}).setdefault(kind, {})[name] = body
    files = {_source(build, name): content for build in contract.builds for name, content in build.files.items()}
    return {"main.tf.json": json.dumps(module, indent=2, sort_keys=True).encode() + b"\n"} | files


def _text(text: str) -> str:
    """Tofu reads every JSON string as a template. Its escapes go wrong after a `$`, so an expression is used."""
    return re.sub(r"[$%]+(?=\{)", lambda signs: '${"' + signs[0] + '"}', text)


def _label(*names: str) -> str:
    """The names, if they can be told apart once joined; else with a digest of them."""
    joined = "-".join(names)
    if all(re.fullmatch("[a-z0-9_]+", name) for name in names) and not joined[0].isdigit():
        return joined
    return f"_{re.sub('[^a-z0-9_]+', '_', joined.lower())[:80]}-{hashlib.sha256(repr(names).encode()).hexdigest()[:8]}"


def _ref(address: str, attribute: str) -> str:
    return f"${{{address}.{attribute}}}"


def _schema_address(expose: Expose) -> str:
    return f"databricks_schema.{_label(expose.catalog, expose.schema)}"


def _table_address(expose: Expose) -> str:
    return f"databricks_sql_table.{_label(expose.catalog, expose.schema, expose.table)}"


def _blocks(contract: Contract) -> Iterator[Block]:
    by_schema: dict[str, list[Expose]] = {}
    for expose in contract.exposes:
        by_schema.setdefault(expose.schema_name, []).append(expose)
        yield from _table(expose, built=any(expose in build.outputs for build in contract.builds))
    for exposes in by_schema.values():
        yield from _schema(exposes)
    for build in contract.builds:
        yield from _build(contract, build)


def _tags(kind: str, entity_name: str, names: tuple[str, ...], tags: Tags) -> Iterator[Block]:
    for key, value in tags.items():
        body = {"entity_type": kind, "entity_name": entity_name, "tag_key": key, "tag_value": _text(value)}
        yield f"databricks_entity_tag_assignment.{_label(*names, key)}", body


def _grant(kind: str, address: str, names: tuple[str, ...], principal: str, privileges: list[str]) -> Block:
    body = {kind: _ref(address, "id"), "principal": _text(principal), "privileges": privileges}
    return f"databricks_grant.{_label(*names, principal)}", body


def _in_region(region: str) -> Json:
    actual = f"{_METASTORE}.metastore_info[0].region"
    return {
        "condition": f'${{{actual} == "{region}"}}',
        "error_message": f"The contract asks for the region {region}, but the metastore is in ${{{actual}}}.",
    }


def _schema(exposes: list[Expose]) -> Iterator[Block]:
    first, address = exposes[0], _schema_address(exposes[0])
    names, catalog = (first.catalog, first.schema), f"data.databricks_catalog.{_label(first.catalog)}"
    yield catalog, {"name": _text(first.catalog)}
    body: Json = {"catalog_name": _ref(catalog, "name"), "name": _text(first.schema)}
    if regions := sorted({expose.region for expose in exposes if expose.region}):
        yield _METASTORE, {}
        body["lifecycle"] = {"precondition": list(map(_in_region, regions))}
    yield address, body
    # A schema of several tables carries only what is true of them all.
    shared = {k: v for k, v in first.schema_tags.items() if all(each.schema_tags.get(k) == v for each in exposes)}
    yield from _tags("schemas", _ref(address, "id"), names, shared)
    for principal in {name for expose in exposes for name in (*expose.readers, *expose.writers)}:
        yield _grant("schema", address, names, principal, ["USE_SCHEMA"])


def _table(expose: Expose, *, built: bool) -> Iterator[Block]:
    address, names = _table_address(expose), (expose.catalog, expose.schema, expose.table)
    columns = [
        without_empty(
            name=_text(each.name),
            type=_text(each.type),
            nullable=not each.required,
            comment=_text(each.description) or None,
        )
        for each in expose.columns
    ]
    body = without_empty(
        catalog_name=_ref(_schema_address(expose), "catalog_name"),
        schema_name=_ref(_schema_address(expose), "name"),
        name=_text(expose.table),
        table_type="MANAGED",
        data_source_format="DELTA",
        warehouse_id=_WAREHOUSE,
        comment=_text(expose.description) or None,
        properties={"delta.columnMapping.mode": "name"},
        column=columns,
        lifecycle={"ignore_changes": ["column", "properties", "effective_properties", "comment"]} if built else None,
    )
    yield address, body
    yield from _tags("tables", _ref(address, "id"), names, expose.table_tags)
    for column in expose.columns:
        yield from _tags("columns", f"{_ref(address, 'id')}.{_text(column.name)}", (*names, column.name), column.tags)
    for principal in {*expose.readers, *expose.writers}:
        held = ["MODIFY"] * (principal in expose.writers) + ["SELECT"] * (principal in expose.readers)
        yield _grant("table", address, names, principal, held)


def _source(build: Build, name: str) -> str:
    return f"dbt/{build.key}/{name}"


def _build(contract: Contract, build: Build) -> Iterator[Block]:
    """The project lies in the deployer's home, since anybody may write to /Shared. Each schema has its own copy."""
    target = build.outputs[0]
    folder = f"{_ref(_DEPLOYER, 'home')}/fluid/{contract.id}/{_text(target.schema_name)}/{build.key}"
    uploads = {name: f"databricks_workspace_file.{_label(build.key, name)}" for name in build.files}
    yield _DEPLOYER, {}
    for name, address in uploads.items():
        # The first upload makes the folder, so the others do not race for it.
        after = [] if name == PROJECT_FILE else [uploads[PROJECT_FILE]]
        yield (
            address,
            without_empty(path=f"{folder}/{_text(name)}", source=_text(_source(build, name)), depends_on=after),
        )
    dbt = {
        "source": "WORKSPACE",
        "project_directory": f"/Workspace{folder}",
        "commands": ["dbt deps", "dbt build" + (f" --select +{build.model}+" if build.model else "")],
        "warehouse_id": _WAREHOUSE,
        "catalog": _text(target.catalog),
        "schema": _text(target.schema),
    }
    retries = {"max_retries": build.attempts - 1, "min_retry_interval_millis": build.retry_delay_ms}
    task = {
        "task_key": "dbt",
        "environment_key": "dbt",
        "dbt_task": dbt,
        "timeout_seconds": build.timeout_seconds,
        "disable_auto_optimization": True,  # Serverless would add retries of its own.
        **(retries | {"retry_on_timeout": True} if build.attempts > 1 else {}),
    }
    job = {
        "name": contract.job_name(build),
        "tags": {PRODUCT_TAG: contract.id, BUILD_TAG: build.key},
        "queue": {"enabled": not build.continuous},
        "environment": [
            {"environment_key": "dbt", "spec": {"environment_version": "2", "dependencies": ["dbt-databricks"]}}
        ],
        "task": [task],
        "depends_on": [*uploads.values(), *map(_table_address, build.outputs)],
    }
    yield f"databricks_job.{_label(build.key)}", job | _trigger(build)


def _trigger(build: Build) -> Json:
    """Whoever pauses a job has a reason, so an apply leaves it paused."""
    if build.schedule:
        kind, body = (
            "schedule",
            {"quartz_cron_expression": build.schedule.quartz, "timezone_id": build.schedule.timezone},
        )
    elif build.continuous:
        kind, body = "continuous", {}
    else:
        return {}
    return {kind: body, "lifecycle": {"ignore_changes": [f"{kind}[0].pause_status"]}}

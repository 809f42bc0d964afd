"""This module compiles a contract's exposes to schemas and tables, with their tags and grants."""

from collections.abc import Iterator, Sequence
from typing import Literal

from fake_databricks.core.json_objects import Json
from tofu_harness.contract.blocks import WAREHOUSE_ID, BlockAddress, CompiledBlock, escaped, interpolated, label_for
from tofu_harness.contract.model import ContractColumn, Expose, Tags

_METASTORE = BlockAddress("databricks_current_metastore", "this", mode="data")
# A build replaces its table and sets these itself. An apply must not undo that.
_SET_BY_A_BUILD = ("column", "properties", "effective_properties", "comment")


def table_address(expose: Expose) -> BlockAddress:
    return BlockAddress("databricks_sql_table", label_for(expose.catalog, expose.schema, expose.table))


def schema_blocks(exposes: Sequence[Expose]) -> Iterator[CompiledBlock]:
    """Yields the schema that these exposes share, with its tags, its grants and the data sources that it reads."""
    first = exposes[0]
    names = (first.catalog, first.schema)
    schema = _schema_address(first)
    catalog = BlockAddress("databricks_catalog", label_for(first.catalog), mode="data")
    yield CompiledBlock(catalog, {"name": escaped(first.catalog)})

    body: Json = {"catalog_name": catalog.reference("name"), "name": escaped(first.schema)}
    regions = sorted({expose.region for expose in exposes if expose.region})
    if regions:
        yield CompiledBlock(_METASTORE, {})
        body["lifecycle"] = {"precondition": [_region_precondition(region) for region in regions]}
    yield CompiledBlock(schema, body)

    yield from _tag_blocks("schemas", schema.reference("id"), names, _shared_schema_tags(exposes))
    principals: set[str] = set()
    for expose in exposes:
        principals.update(expose.readers, expose.writers)
    for principal in principals:
        yield _grant_block("schema", schema, names, principal, ["USE_SCHEMA"])


def table_blocks(expose: Expose, *, is_built: bool) -> Iterator[CompiledBlock]:
    """Yields an expose's table, with its tags and grants. `is_built` says whether one of the builds fills it."""
    names = (expose.catalog, expose.schema, expose.table)
    table = table_address(expose)
    yield CompiledBlock(table, _table_body(expose, is_built=is_built))

    yield from _tag_blocks("tables", table.reference("id"), names, expose.table_tags)
    for column in expose.columns:
        column_name = f"{table.reference('id')}.{escaped(column.name)}"
        yield from _tag_blocks("columns", column_name, (*names, column.name), column.tags)

    for principal in {*expose.readers, *expose.writers}:
        privileges = []
        if principal in expose.writers:
            privileges.append("MODIFY")
        if principal in expose.readers:
            privileges.append("SELECT")
        yield _grant_block("table", table, names, principal, privileges)


def _schema_address(expose: Expose) -> BlockAddress:
    return BlockAddress("databricks_schema", label_for(expose.catalog, expose.schema))


def _region_precondition(region: str) -> Json:
    actual = f"{_METASTORE}.metastore_info[0].region"
    return {
        "condition": interpolated(f'{actual} == "{region}"'),
        "error_message": f"The contract asks for the region {region}, but the metastore is in {interpolated(actual)}.",
    }


def _shared_schema_tags(exposes: Sequence[Expose]) -> Tags:
    """A schema of several tables carries only the tags that are true of them all."""
    shared = set(exposes[0].schema_tags.items())
    for expose in exposes[1:]:
        shared &= set(expose.schema_tags.items())
    return dict(shared)


def _table_body(expose: Expose, *, is_built: bool) -> Json:
    schema = _schema_address(expose)
    body: Json = {
        "catalog_name": schema.reference("catalog_name"),
        "schema_name": schema.reference("name"),
        "name": escaped(expose.table),
        "table_type": "MANAGED",
        "data_source_format": "DELTA",
        "warehouse_id": WAREHOUSE_ID,
        "properties": {"delta.columnMapping.mode": "name"},
        "column": [_column_body(column) for column in expose.columns],
    }
    if expose.description:
        body["comment"] = escaped(expose.description)
    if is_built:
        body["lifecycle"] = {"ignore_changes": list(_SET_BY_A_BUILD)}
    return body


def _column_body(column: ContractColumn) -> Json:
    body = {"name": escaped(column.name), "type": escaped(column.type), "nullable": not column.required}
    if column.description:
        body["comment"] = escaped(column.description)
    return body


def _tag_blocks(
    entity_type: Literal["schemas", "tables", "columns"], entity_name: str, names: Sequence[str], tags: Tags
) -> Iterator[CompiledBlock]:
    """`entity_name` is a template for tofu. `names` holds the parts of that name, for the blocks' labels."""
    for key, value in tags.items():
        address = BlockAddress("databricks_entity_tag_assignment", label_for(*names, key))
        body = {"entity_type": entity_type, "entity_name": entity_name, "tag_key": key, "tag_value": escaped(value)}
        yield CompiledBlock(address, body)


def _grant_block(
    securable_type: Literal["schema", "table"],
    securable: BlockAddress,
    names: Sequence[str],
    principal: str,
    privileges: list[str],
) -> CompiledBlock:
    address = BlockAddress("databricks_grant", label_for(*names, principal))
    body = {securable_type: securable.reference("id"), "principal": escaped(principal), "privileges": privileges}
    return CompiledBlock(address, body)

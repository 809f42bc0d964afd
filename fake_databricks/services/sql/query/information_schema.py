"""The views of `information_schema`, made from the catalog each time that they are read."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from fake_databricks.core.errors import NotServed
from fake_databricks.services.catalog import grants
from fake_databricks.services.catalog.metastore import SYSTEM_CATALOG
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.sql.session import Session, inline, listing

Rows = Iterable[tuple[object, ...]]

_AUDIT = "comment created:timestamp created_by last_altered:timestamp last_altered_by"
_TABLE = "table_catalog table_schema table_name"
_CONSTRAINT = "constraint_catalog constraint_schema constraint_name"


class _View(NamedTuple):
    kind: str
    heading: str
    rows: Callable[[Securable], Rows]
    """What follows an object's own names in each of its rows."""


def _audit(item: Securable, *first: str) -> Rows:
    info = item.info
    created, altered = (datetime.fromtimestamp(info[name] / 1000, UTC) for name in ("created_at", "updated_at"))
    return [
        (*map(info.get, first), info.get("comment") or None, created, info["created_by"], altered, info["updated_by"])
    ]


def _tags(item: Securable) -> Rows:
    return ((key, tag["tag_value"]) for key, tag in item.tags.items())


def _privileges(item: Securable) -> Rows:
    for entry in grants.effective(item):
        for held in entry["privileges"]:
            yield (
                item.info["owner"],
                entry["principal"],
                held["privilege"],
                "NO",
                held.get("inherited_from_type", "NONE"),
            )


def _columns(table: Securable) -> Rows:
    for position, column in enumerate(table.columns):
        kind, partition = column.type, table.partitions.index(column.name) if column.name in table.partitions else None
        sizes = (kind.precision, kind.scale) if kind.name == "DECIMAL" else (None, None)
        yield (
            column.name,
            position,
            "YES" if column.nullable else "NO",
            kind.text,
            kind.name,
            *sizes,
            partition,
            column.comment or None,
        )


def _names(item: Securable) -> list[str]:
    return item.full_name.split(".")


def _keys(table: Securable) -> Rows:
    return (
        (*_names(table)[:2], key.name, "FOREIGN KEY" if key.parent else "PRIMARY KEY", "NO")
        for key in table.constraints
    )


def _key_columns(table: Securable) -> Rows:
    for key in table.constraints:
        yield from (
            (*_names(table)[:2], key.name, name, position) for position, name in enumerate(key.columns, start=1)
        )


def _references(table: Securable) -> Rows:
    root = table.lineage[0].parent
    tables = (
        {each.full_name: each for each in root.descendants() if each.kind == "table"}
        if root and table.constraints
        else {}
    )
    for key in table.constraints:
        if parent := tables.get(key.parent or ""):
            for primary in (each for each in parent.constraints if not each.parent):
                yield *_names(table)[:2], key.name, *_names(parent)[:2], primary.name


def _tags_view(kind: str, names: str) -> _View:
    return _View(kind, f"{names} tag_name tag_value", _tags)


def _privileges_view(kind: str, names: str) -> _View:
    return _View(kind, f"{names} grantor grantee privilege_type is_grantable inherited_from", _privileges)


def _audited(kind: str, heading: str, *fields: str) -> _View:
    return _View(kind, f"{heading} {_AUDIT}", lambda item: _audit(item, *fields))


_VIEWS = {
    "catalogs": _audited("catalog", "catalog_name catalog_owner", "owner"),
    "schemata": _audited("schema", "catalog_name schema_name schema_owner", "owner"),
    "tables": _audited(
        "table",
        f"{_TABLE} table_type table_owner data_source_format storage_path",
        "table_type",
        "owner",
        "data_source_format",
        "storage_location",
    ),
    "volumes": _audited(
        "volume",
        "volume_catalog volume_schema volume_name volume_type volume_owner storage_location",
        "volume_type",
        "owner",
        "storage_location",
    ),
    "routines": _audited(
        "function",
        "routine_catalog routine_schema routine_name specific_name routine_owner "
        "data_type full_data_type routine_body routine_definition",
        *("specific_name", "owner", "data_type", "full_data_type", "routine_body", "routine_definition"),
    ),
    "views": _View(
        "table", f"{_TABLE} view_definition", lambda table: [(table.info["view_definition"],)] if table.is_view else []
    ),
    "columns": _View(
        "table",
        f"{_TABLE} column_name ordinal_position:int is_nullable full_data_type data_type "
        "numeric_precision:int numeric_scale:int partition_index:int comment",
        _columns,
    ),
    "table_constraints": _View("table", f"{_TABLE} {_CONSTRAINT} constraint_type enforced", _keys),
    "key_column_usage": _View("table", f"{_TABLE} {_CONSTRAINT} column_name ordinal_position:int", _key_columns),
    "referential_constraints": _View(
        "table", f"{_TABLE} {_CONSTRAINT} {_CONSTRAINT.replace('constraint', 'unique_constraint')}", _references
    ),
    "column_masks": _View(
        "table",
        f"{_TABLE} column_name mask_name using_columns",
        lambda table: (
            (each.name, each.mask.function, ", ".join(each.mask.columns)) for each in table.columns if each.mask
        ),
    ),
    "row_filters": _View(
        "table",
        f"{_TABLE} filter_name target_columns",
        lambda table: [(table.row_filter.function, ", ".join(table.row_filter.columns))] if table.row_filter else [],
    ),
    "catalog_tags": _tags_view("catalog", "catalog_name"),
    "schema_tags": _tags_view("schema", "catalog_name schema_name"),
    "table_tags": _tags_view("table", "catalog_name schema_name table_name"),
    "volume_tags": _tags_view("volume", "catalog_name schema_name volume_name"),
    "column_tags": _View(
        "table",
        "catalog_name schema_name table_name column_name tag_name tag_value",
        lambda table: ((each.name, key, tag["tag_value"]) for each in table.columns for key, tag in each.tags.items()),
    ),
    "catalog_privileges": _privileges_view("catalog", "catalog_name"),
    "schema_privileges": _privileges_view("schema", "catalog_name schema_name"),
    "table_privileges": _privileges_view("table", _TABLE),
    "volume_privileges": _privileges_view("volume", "volume_catalog volume_schema volume_name"),
}


def _scope(session: Session, catalog: str) -> Iterator[Securable]:
    if catalog == SYSTEM_CATALOG:
        return session.metastore.root.descendants()
    session.metastore.access.require(found := session.find([catalog], "catalog"), "USE_CATALOG")
    return iter([found, *found.descendants()])


def view(session: Session, catalog: str, name: str) -> str:
    """The view as DuckDB's SQL, with what the caller may see."""
    if not (wanted := _VIEWS.get(name)):
        raise NotServed(f"the view information_schema.{name}")
    items = (
        item for item in _scope(session, catalog) if item.kind == wanted.kind and session.metastore.access.sees(item)
    )
    return inline(listing(wanted.heading, ((*_names(item), *row) for item in items for row in wanted.rows(item))))

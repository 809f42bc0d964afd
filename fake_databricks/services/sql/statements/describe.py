"""DESCRIBE."""

import json
from datetime import UTC, datetime
from typing import Any

from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import SCALARS, array_of, map_of, parse_type
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.query.table_history import history
from fake_databricks.services.sql.session import Result, Session, listing
from fake_databricks.services.sql.statements import objects
from fake_databricks.services.sql.statements.show import visible_table
from fake_databricks.services.sql.syntax import clauses

_HEADING = "col_name data_type comment"
_BLANK = ("", "", "")


def describe(session: Session, tokens: Tokens) -> Result:
    clauses.refuse_clauses(tokens, "DESCRIBE", "CONNECTION", "EXTERNAL LOCATION", "STORAGE CREDENTIAL", "SHARE")
    if tokens.accept("HISTORY"):
        commits = history(session, tokens.name())
        limit = tokens.integer() if tokens.accept("LIMIT") else None
        tokens.finish()
        return commits._replace(rows=commits.rows[:limit])
    if tokens.accept("QUERY") or tokens.next.text.upper() in ("SELECT", "WITH"):
        from fake_databricks.services.sql.query import select

        return listing(_HEADING, map(_column_row, select.columns_of(session, tokens.rest())))
    keyword = tokens.accept_any("CATALOG", "SCHEMA", "DATABASE", "VOLUME", "FUNCTION", "TABLE", "DETAIL") or "TABLE"
    extended, name = tokens.accept_any("EXTENDED", "FORMATTED"), tokens.name()
    as_json = tokens.accept("AS JSON")
    tokens.finish()
    if keyword not in ("TABLE", "DETAIL"):
        session.metastore.access.require_visible(target := session.find(name, objects.KINDS[keyword]))
        return _other(target)
    table = visible_table(session, name)
    if keyword == "DETAIL":
        return _detail(table)
    if as_json:
        return listing("json_metadata", [(json.dumps(_as_json(table)),)])
    rows = list(map(_column_row, table.columns))
    if table.partitions:
        rows += [("# Partition Information", "", ""), ("# col_name", "data_type", "comment")]
        rows += [_column_row(clauses.column_of(table, each)) for each in table.partitions]
    if extended and table.parent:
        rows += [
            _BLANK,
            ("# Detailed Table Information", "", ""),
            *((key, value, "") for key, value in _facts(table).items()),
        ]
    return listing(_HEADING, rows)


def _column_row(column: Column) -> tuple[str, str, str | None]:
    return column.name, column.type.text, column.comment or None


def _facts(table: Securable) -> dict[str, str]:
    info, (catalog, schema, name) = table.info, table.full_name.split(".")
    properties = ",".join(f"{key}={value}" for key, value in sorted(info.get("properties", {}).items()))
    facts = {
        "Catalog": catalog,
        "Database": schema,
        "Table": name,
        "Created Time": _time(info["created_at"]).strftime("%a %b %d %H:%M:%S UTC %Y"),
        "Type": info["table_type"],
        "Comment": info.get("comment"),
        "View Text": info.get("view_definition"),
        "Location": info.get("storage_location"),
        "Provider": info.get("data_source_format", "").lower(),
        "Owner": info["owner"],
        "Table Properties": f"[{properties}]",
    }
    return {key: value for key, value in facts.items() if value}


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def _json_type(spark: Any) -> Json:
    match spark:
        case {"type": "array"}:
            return {"name": "array", "element_type": _json_type(spark["elementType"]), "element_nullable": True}
        case {"type": "map"}:
            return {
                "name": "map",
                "key_type": _json_type(spark["keyType"]),
                "value_type": _json_type(spark["valueType"]),
            }
        case {"type": "struct"}:
            return {
                "name": "struct",
                "fields": [{"name": each["name"], "type": _json_type(each["type"])} for each in spark["fields"]],
            }
    kind = parse_type(str(spark))
    name, _, size = kind.text.removesuffix(")").partition("(")
    if name == "decimal":
        return {"name": name, "precision": kind.precision, "scale": kind.scale}
    return without_empty(name="timestamp_ltz" if name == "timestamp" else name, length=int(size) if size else None)


def _as_json(table: Securable) -> Json:
    info, (catalog, schema) = table.info, table.full_name.split(".")[:2] if table.parent else (None, None)
    columns = [
        without_empty(
            name=each.name, type=_json_type(each.type.spark), nullable=each.nullable, comment=each.comment or None
        )
        for each in table.columns
    ]
    return without_empty(
        table_name=table.name,
        catalog_name=catalog,
        schema_name=schema,
        type=info["table_type"],
        columns=columns,
        partition_columns=table.partitions,
        provider=info.get("data_source_format", "").lower() or None,
        location=info.get("storage_location"),
        owner=info.get("owner"),
        comment=info.get("comment") or None,
        view_text=info.get("view_definition"),
        table_properties=info.get("properties"),
    )


def _detail(table: Securable) -> Result:
    clauses.check_kind(table, "TABLE")
    info, text, time = table.info, SCALARS["string"], SCALARS["timestamp"]
    clustering = [
        each.name
        for each in table.columns
        if json.dumps([each.name]) in info["properties"].get("clusteringColumns", "")
    ]
    facts = [
        ("format", text, info["data_source_format"].lower()),
        ("id", text, table.id),
        ("name", text, table.full_name),
        ("description", text, info.get("comment") or None),
        ("location", text, info.get("storage_location")),
        ("createdAt", time, _time(info["created_at"])),
        ("lastModified", time, _time(info["updated_at"])),
        ("partitionColumns", array_of(text), table.partitions),
        ("clusteringColumns", array_of(text), clustering),
        ("properties", map_of(text, text), info["properties"]),
    ]
    return Result([Column(name, kind) for name, kind, _ in facts], [[value for _, _, value in facts]])


def _other(target: Securable) -> Result:
    info, names = target.info, target.full_name.split(".")
    if target.kind == "function":
        inputs = ", ".join(f"{each.name} {each.type.text.upper()}" for each in target.columns)
        facts = {
            "Function": target.full_name,
            "Type": "SCALAR",
            "Input": inputs,
            "Returns": info["full_data_type"],
            "Body": info["routine_definition"],
        }
        return listing("function_desc", ((f"{key}: {value}",) for key, value in facts.items()))
    if target.kind == "volume":
        row = (
            target.name,
            *names[:2],
            info["owner"],
            info.get("storage_location"),
            info["volume_type"],
            info.get("comment"),
        )
        return listing("name catalog database owner storage_location volume_type comment", [row])
    facts = dict(zip(("Catalog Name", "Namespace Name"), names, strict=False)) | {
        "Comment": info.get("comment", ""),
        "Owner": info["owner"],
    }
    return listing(
        "info_name info_value" if target.kind == "catalog" else "database_description_item database_description_value",
        facts.items(),
    )

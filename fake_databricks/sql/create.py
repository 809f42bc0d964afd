"""CREATE and DROP, of tables and views."""

from fake_databricks.catalog.securables import Column, Securable
from fake_databricks.errors import NotServed
from fake_databricks.sql import clauses
from fake_databricks.sql.errors import SqlError, backticked
from fake_databricks.sql.session import Session
from fake_databricks.sql.tokens import Tokens
from fake_databricks.sql.types import read_type

_FORMATS = ("DELTA", "CSV", "JSON", "AVRO", "PARQUET", "ORC", "TEXT")
_DELTA_PROPERTIES = {"delta.minReaderVersion": "1", "delta.minWriterVersion": "2"}


def create_table(session: Session, tokens: Tokens, replace: bool) -> None:
    if_absent = not replace and tokens.accept("IF NOT EXISTS")
    name = tokens.name()
    draft = Securable("table", name[-1], "", None, {"data_source_format": "DELTA", "comment": ""})
    draft.columns = tokens.parenthesised(lambda: clauses.read_column(tokens)) if tokens.next.text == "(" else []
    properties: dict[str, str] = {}
    clustering: list[str] | str = "NONE"
    while clause := tokens.accept_any(
        "USING", "PARTITIONED BY", "CLUSTER BY", "COMMENT", "TBLPROPERTIES", "OPTIONS", "LOCATION"
    ):
        match clause:
            case "USING":
                draft.info["data_source_format"] = tokens.identifier().upper()
            case "PARTITIONED BY":
                draft.partitions = [
                    clauses.column_of(draft, each).name for each in tokens.parenthesised(tokens.identifier)
                ]
            case "CLUSTER BY":
                clustering = clauses.read_clustering(tokens)
            case "COMMENT":
                draft.info["comment"] = tokens.string()
            case "TBLPROPERTIES":
                properties |= clauses.read_properties(tokens)
            case "OPTIONS":
                properties |= {f"option.{key}": value for key, value in clauses.read_properties(tokens).items()}
            case "LOCATION":
                draft.info |= clauses.read_location(tokens)
    clauses.refuse_clauses(
        tokens, "CREATE TABLE", "AS", "LIKE", "CLONE", "DEEP CLONE", "SHALLOW CLONE", "WITH ROW FILTER"
    )
    tokens.finish()
    form, external = draft.info["data_source_format"], "storage_location" in draft.info
    if form not in _FORMATS:
        raise NotServed(f"tables in the format {form}")
    if form != "DELTA" and not external:
        raise SqlError("MANAGED_TABLE_FORMAT", "Only Delta is supported for managed tables.")
    draft.info["table_type"] = "EXTERNAL" if external else "MANAGED"
    properties = (_DELTA_PROPERTIES if form == "DELTA" else {}) | properties
    draft.info["properties"] = clauses.with_clustering(properties, clustering, draft)
    _save(session, name, draft, replace, if_absent)


def create_view(session: Session, tokens: Tokens, replace: bool) -> None:
    from fake_databricks.sql.queries import describe_view

    if_absent = not replace and tokens.accept("IF NOT EXISTS")
    name = tokens.name()
    declared = tokens.parenthesised(lambda: _read_view_column(tokens)) if tokens.next.text == "(" else []
    draft = Securable("table", name[-1], "", None, {"table_type": "VIEW"})
    while clause := tokens.accept_any("COMMENT", "TBLPROPERTIES"):
        draft.info |= (
            {"comment": tokens.string()} if clause == "COMMENT" else {"properties": clauses.read_properties(tokens)}
        )
    clauses.refuse_clauses(tokens, "CREATE VIEW", "WITH")
    tokens.expect("AS")
    draft.info["view_definition"] = tokens.rest()
    draft.columns = describe_view(session, draft.info["view_definition"], session.lookup(name))
    draft.view_context = (session.catalog, session.schema)
    if declared:
        if len(declared) != len(draft.columns):
            text = f"The view names {len(declared)} columns, and its query gives {len(draft.columns)}."
            raise SqlError("CREATE_VIEW_COLUMN_ARITY_MISMATCH", text)
        draft.columns = [
            Column(alias, column.type, comment=comment)
            for (alias, comment), column in zip(declared, draft.columns, strict=True)
        ]
    _save(session, name, draft, replace, if_absent)


def _read_view_column(tokens: Tokens) -> tuple[str, str | None]:
    """The provider writes a type here if it has one. The query decides the type all the same."""
    name = tokens.identifier()
    if tokens.next.kind == "word" and tokens.next.text.upper() not in ("COMMENT", "NOT"):
        read_type(tokens)
    return name, tokens.string() if tokens.accept("COMMENT") else None


def _save(session: Session, name: list[str], draft: Securable, replace: bool, if_absent: bool) -> None:
    clauses.check_columns(draft, draft.columns)
    schema, table = session.schema_of(name), session.lookup(name)
    if table and not replace:
        if if_absent:
            return
        text = f"Cannot create table or view {backticked(schema.name, table.name)} because it already exists."
        raise SqlError("TABLE_OR_VIEW_ALREADY_EXISTS", text)
    if table:
        clauses.check_kind(table, "VIEW" if draft.is_view else "TABLE")
    if table and not table.is_view:
        # A replaced table keeps its id, grants and tags; a replaced view does not.
        session.storage.discard(table)
        session.metastore.change(table, **draft.info)
        for column in draft.columns:
            column.tags = old.tags if (old := table.column(column.name)) else {}
    else:
        if table:
            session.metastore.drop(table)
        table = session.metastore.add(schema, "table", draft.name, draft.info)
    table.columns, table.partitions, table.view_context = draft.columns, draft.partitions, draft.view_context


def drop(session: Session, tokens: Tokens, keyword: str) -> None:
    if_exists = tokens.accept("IF EXISTS")
    name = tokens.name()
    tokens.finish()
    if table := session.lookup(name) if if_exists else session.table(name):
        clauses.check_kind(table, keyword)
        session.metastore.drop(table)

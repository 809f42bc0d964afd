"""This module runs CREATE TABLE, with a list of columns, a query, LIKE or CLONE."""

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import stored_as
from fake_databricks.services.catalog.securables import Column, Constraint, Securable
from fake_databricks.services.sql.duck import storage
from fake_databricks.services.sql.session import Result, Session, result_of
from fake_databricks.services.sql.statements import constraints, drafts, policies, tags
from fake_databricks.services.sql.syntax import clauses, tables

_FORMATS = ("DELTA", "CSV", "JSON", "AVRO", "PARQUET", "ORC", "TEXT")
_DEFAULT_DELTA_PROPERTIES = {"delta.minReaderVersion": "1", "delta.minWriterVersion": "2"}
_TABLE_CLAUSES = (
    "USING",
    "PARTITIONED BY",
    "CLUSTER BY",
    "COMMENT",
    "TBLPROPERTIES",
    "OPTIONS",
    "LOCATION",
    "WITH ROW FILTER",
)


def create_table(session: Session, tokens: Tokens, *, replace: bool) -> Result | None:
    if_not_exists = not replace and tokens.accept("IF NOT EXISTS")
    name = session.qualify(tokens.name())
    draft = drafts.new_draft("table", name[-1], {"data_source_format": "DELTA", "comment": "", "properties": {}})
    keys = _read_columns_and_keys(session, tokens, draft) if tokens.at("(") else []
    query = _read_like_or_clone(session, tokens, draft)
    clustering = _read_clauses(session, tokens, draft)
    if not query and tokens.accept("AS"):
        query = tokens.rest()
    tokens.finish()

    existing = drafts.check_may_create(session, name, draft, replace=replace, if_not_exists=if_not_exists)
    if existing and if_not_exists:
        return None
    rows_sql = _fit_query(session, query, draft) if query else None
    draft.partitions = [tables.find_column(draft, column_name).name for column_name in draft.partitions]
    _add_keys(draft, keys)
    _set_storage(draft, clustering)
    tables.check_column_names(draft, draft.columns)
    if existing:
        _inherit_from_replaced(session, draft, existing)
    policies.check_arguments(draft)

    if not rows_sql:
        table = drafts.save(session, name, draft, replace=replace)
        session.storage.discard(table)  # These are the rows of the table that it replaces.
        return None
    with session.unlocked_cursor() as cursor:
        storage.create_table(cursor, storage.STAGED, draft.columns, final_name=storage.STAGED)
        cursor.execute(f"INSERT INTO {storage.STAGED} {rows_sql}")
    table = drafts.save(session, name, draft, replace=replace)
    session.storage.adopt_staged(table)
    return result_of("num_affected_rows:bigint num_inserted_rows:bigint", [])


def _read_columns_and_keys(session: Session, tokens: Tokens, draft: Securable) -> list[Constraint]:
    """Puts the columns into the draft. It returns the keys, which can be checked only when all columns are known."""
    keys: list[Constraint] = []

    def read_mask_or_key(column: Column) -> bool:
        if tokens.accept("MASK"):
            column.mask = policies.read_mask(session, tokens)
            return True
        if key := constraints.read_key(session, tokens, draft.name, column):
            keys.append(key)
            return True
        return False

    def read_entry() -> None:
        if key := constraints.read_key(session, tokens, draft.name):
            keys.append(key)
        else:
            draft.columns.append(clauses.read_column(tokens, read_mask_or_key))

    tokens.parenthesised(read_entry)
    return keys


def _read_like_or_clone(session: Session, tokens: Tokens, draft: Securable) -> str | None:
    """Copies another table's definition into the draft. For a clone, it returns the query that gives the rows."""
    clause = tokens.accept_any("LIKE", "CLONE", "DEEP CLONE", "SHALLOW CLONE")
    if not clause:
        return None
    source_name = tokens.name()
    source = session.find(source_name)
    tables.require_kind(source, "TABLE")
    clauses.refuse_clauses(tokens, "CLONE", "VERSION AS OF", "TIMESTAMP AS OF")
    session.metastore.access.require(source, "SELECT")
    draft.columns = [Column(column.name, column.type, column.nullable, column.comment) for column in source.columns]
    draft.partitions = list(source.partitions)
    draft.info["properties"] = dict(source.info["properties"])
    if clause == "LIKE":
        return None
    return f"SELECT * FROM {backticked(*source_name)}"


def _read_clauses(session: Session, tokens: Tokens, draft: Securable) -> clauses.Clustering:
    """Puts the clauses into the draft. It returns the clustering, which can be checked only with the columns."""
    clustering: clauses.Clustering = "NONE"
    while clause := tokens.accept_any(*_TABLE_CLAUSES):
        match clause:
            case "USING":
                draft.info["data_source_format"] = tokens.identifier().upper()
            case "PARTITIONED BY":
                draft.partitions = tokens.parenthesised(tokens.identifier)
            case "CLUSTER BY":
                clustering = clauses.read_clustering(tokens)
            case "COMMENT":
                draft.info["comment"] = tokens.string()
            case "TBLPROPERTIES":
                draft.info["properties"] |= clauses.read_properties(tokens)
            case "OPTIONS":
                for key, value in clauses.read_properties(tokens).items():
                    draft.info["properties"][f"option.{key}"] = value
            case "LOCATION":
                draft.info |= clauses.read_location(tokens)
            case "WITH ROW FILTER":
                draft.row_filter = policies.read_row_filter(session, tokens)
    return clustering


def _fit_query(session: Session, query: str, draft: Securable) -> str:
    """Returns DuckDB's SQL for the query's rows in the draft's types. A draft with no columns takes the query's."""
    from fake_databricks.services.sql.query.runner import translate_query
    from fake_databricks.services.sql.statements.write_target import check_arity, positional_aliases

    sql = translate_query(session, query)
    query_columns = session.storage.describe(sql)
    if not draft.columns:
        draft.columns = query_columns
    check_arity(draft.columns, query_columns)
    if any(column.identity for column in draft.columns):
        raise NotServed("CREATE TABLE AS with an identity column")
    aliases = positional_aliases(query_columns)
    values = [stored_as(alias, column.type) for alias, column in zip(aliases, draft.columns, strict=True)]
    return f"SELECT {', '.join(values)} FROM ({sql}) AS _rows({', '.join(aliases)})"


def _add_keys(draft: Securable, keys: list[Constraint]) -> None:
    """In CREATE TABLE, a primary key makes its columns NOT NULL."""
    for key in keys:
        if constraints.is_primary(key):
            for name in key.columns:
                tables.find_column(draft, name).nullable = False
        constraints.add_key(draft, key)


def _set_storage(draft: Securable, clustering: clauses.Clustering) -> None:
    """Checks the table's format, and sets the type and the properties that follow from how it is stored."""
    data_format = draft.info["data_source_format"]
    is_external = "storage_location" in draft.info
    if data_format not in _FORMATS:
        raise NotServed(f"tables in the format {data_format}")
    if data_format != "DELTA" and not is_external:
        raise SqlError("MANAGED_TABLE_FORMAT", "Only Delta is supported for managed tables.")
    properties = draft.info["properties"]
    if data_format == "DELTA":
        properties = _DEFAULT_DELTA_PROPERTIES | properties
    draft.info["table_type"] = "EXTERNAL" if is_external else "MANAGED"
    draft.info["properties"] = tables.with_clustering(properties, clustering, draft)


def _inherit_from_replaced(session: Session, draft: Securable, replaced: Securable) -> None:
    """A replaced table keeps its row filter, and the tags and masks of the columns that stay."""
    tags.check_droppable(session, [column for column in replaced.columns if not draft.column(column.name)])
    draft.row_filter = draft.row_filter or replaced.row_filter
    for column in draft.columns:
        if old_column := replaced.column(column.name):
            column.tags = old_column.tags
            column.mask = column.mask or old_column.mask

"""CREATE TABLE."""

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import stored_as
from fake_databricks.services.catalog.securables import Column, Constraint, Securable
from fake_databricks.services.sql.duck import storage
from fake_databricks.services.sql.session import Result, Session, listing
from fake_databricks.services.sql.statements import constraints, masks
from fake_databricks.services.sql.syntax import clauses

_FORMATS = ("DELTA", "CSV", "JSON", "AVRO", "PARQUET", "ORC", "TEXT")
_DELTA_PROPERTIES = {"delta.minReaderVersion": "1", "delta.minWriterVersion": "2"}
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


def create_table(session: Session, tokens: Tokens, replace: bool) -> Result | None:
    if_absent = not replace and tokens.accept("IF NOT EXISTS")
    name = session.qualify(tokens.name())
    draft = Securable("table", name[-1], "", None, {"data_source_format": "DELTA", "comment": "", "properties": {}})
    keys = _read_columns(session, tokens, draft) if tokens.at("(") else []
    query = _read_copy(session, tokens, draft)
    clustering = _read_clauses(session, tokens, draft)
    if not query and tokens.accept("AS"):
        query = tokens.rest()
    tokens.finish()
    if (existing := in_the_way(session, name, draft, replace, if_absent)) and if_absent:
        return None
    rows = _describe_rows(session, query, draft) if query else None
    draft.partitions = [clauses.column_of(draft, each).name for each in draft.partitions]
    for key in keys:
        for column in () if key.parent else key.columns:
            clauses.column_of(draft, column).nullable = False
        draft.constraints = constraints.with_key(draft, key)
    form, external = draft.info["data_source_format"], "storage_location" in draft.info
    if form not in _FORMATS:
        raise NotServed(f"tables in the format {form}")
    if form != "DELTA" and not external:
        raise SqlError("MANAGED_TABLE_FORMAT", "Only Delta is supported for managed tables.")
    properties = (_DELTA_PROPERTIES if form == "DELTA" else {}) | draft.info["properties"]
    draft.info |= {
        "table_type": "EXTERNAL" if external else "MANAGED",
        "properties": clauses.with_clustering(properties, clustering, draft),
    }
    _inherit(session, draft, existing)
    if not rows:
        session.storage.discard(save(session, name, draft, replace))
        return None
    with session.working() as cursor:
        storage.create(cursor, storage.STAGED, draft.columns, storage.STAGED)
        cursor.execute(f"INSERT INTO {storage.STAGED} {rows}")
    session.storage.adopt_staged(save(session, name, draft, replace))
    return listing("num_affected_rows:bigint num_inserted_rows:bigint", [])


def _read_columns(session: Session, tokens: Tokens, draft: Securable) -> list[Constraint]:
    keys: list[Constraint] = []

    def column_clause(column: Column) -> bool:
        if tokens.accept("MASK"):
            column.mask = masks.read_mask(session, tokens)
            return True
        key = constraints.read_key(session, tokens, draft.name, column)
        keys.extend([key] if key else [])
        return bool(key)

    def entry() -> None:
        if key := constraints.read_key(session, tokens, draft.name):
            keys.append(key)
        else:
            draft.columns.append(clauses.read_column(tokens, column_clause))

    tokens.parenthesised(entry)
    return keys


def _read_copy(session: Session, tokens: Tokens, draft: Securable) -> str | None:
    """LIKE and CLONE take a table's columns. A clone also gets its rows, by the query that this returns."""
    if not (kind := tokens.accept_any("LIKE", "CLONE", "DEEP CLONE", "SHALLOW CLONE")):
        return None
    source = session.find(name := tokens.name())
    clauses.check_kind(source, "TABLE")
    clauses.refuse_clauses(tokens, "CLONE", "VERSION AS OF", "TIMESTAMP AS OF")
    session.metastore.access.require(source, "SELECT")
    draft.columns = [Column(each.name, each.type, each.nullable, each.comment) for each in source.columns]
    draft.partitions = list(source.partitions)
    draft.info["properties"] = dict(source.info["properties"])
    return None if kind == "LIKE" else f"SELECT * FROM {backticked(*name)}"


def _read_clauses(session: Session, tokens: Tokens, draft: Securable) -> list[str] | str:
    clustering: list[str] | str = "NONE"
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
                draft.info["properties"] |= {
                    f"option.{key}": value for key, value in clauses.read_properties(tokens).items()
                }
            case "LOCATION":
                draft.info |= clauses.read_location(tokens)
            case "WITH ROW FILTER":
                draft.row_filter = masks.read_row_filter(session, tokens)
    return clustering


def _describe_rows(session: Session, query: str, draft: Securable) -> str:
    from fake_databricks.services.sql.query import select
    from fake_databricks.services.sql.statements import targets

    sql = select.translated(session, query)
    given = session.storage.describe(sql)
    draft.columns = draft.columns or given
    targets.check_arity(draft.columns, given)
    if any(column.identity for column in draft.columns):
        raise NotServed("CREATE TABLE AS with an identity column")
    aliases = [f"c{index}" for index in range(len(given))]
    values = (stored_as(alias, column.type) for alias, column in zip(aliases, draft.columns, strict=True))
    return f"SELECT {', '.join(values)} FROM ({sql}) AS _rows({', '.join(aliases)})"


def in_the_way(
    session: Session, name: list[str], draft: Securable, replace: bool, if_absent: bool = False
) -> Securable | None:
    schema, table = session.parent_of(name), session.lookup(name)
    if table and replace:
        clauses.check_kind(table, "VIEW" if draft.is_view else "TABLE")
        session.metastore.access.require_owner(table, "MANAGE" if table.is_view else "MODIFY")
    elif not table:
        session.metastore.access.require_to_create(schema, "table")
    elif not if_absent:
        text = f"Cannot create table or view {backticked(schema.name, table.name)} because it already exists."
        raise SqlError("TABLE_OR_VIEW_ALREADY_EXISTS", text)
    return table


def _inherit(session: Session, draft: Securable, replaced: Securable | None) -> None:
    """A replaced table keeps its row filter, and the tags and masks of the columns that stay."""
    clauses.check_columns(draft, draft.columns)
    if replaced:
        masks.check_droppable(session, (old for old in replaced.columns if not draft.column(old.name)))
        draft.row_filter = draft.row_filter or replaced.row_filter
        for column in draft.columns:
            if old := replaced.column(column.name):
                column.tags, column.mask = old.tags, column.mask or old.mask
    masks.check_arguments(draft)


def save(session: Session, name: list[str], draft: Securable, replace: bool) -> Securable:
    """A replaced table keeps its id, grants and tags; a replaced view does not."""
    if (table := in_the_way(session, name, draft, replace)) and not table.is_view:
        session.metastore.change(table, **draft.info)
    else:
        if table:
            session.metastore.access.require_to_create(session.parent_of(name), "table")
            session.metastore.drop(table)
        table = session.metastore.add(session.parent_of(name), "table", draft.name, draft.info)
    for field in ("columns", "partitions", "constraints", "row_filter", "definition"):
        setattr(table, field, getattr(draft, field))
    session.metastore.commit(table, "CREATE OR REPLACE TABLE" if replace else "CREATE TABLE")
    return table

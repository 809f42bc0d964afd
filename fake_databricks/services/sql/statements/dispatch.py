"""Sends a statement to what runs it, by its first words. What has no entry here is refused by name."""

from collections.abc import Callable
from functools import partial

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.services.sql.session import Result, Session
from fake_databricks.services.sql.statements import alter, create, describe, functions, governance, objects, show, views
from fake_databricks.services.sql.syntax import markers

_REPLACEABLE: dict[str, Callable[..., Result | None]] = {
    **dict.fromkeys(("TABLE", "EXTERNAL TABLE"), create.create_table),
    **dict.fromkeys(("TEMPORARY VIEW", "TEMP VIEW"), partial(views.create_view, temporary=True)),
    "VIEW": views.create_view,
    "FUNCTION": functions.create_function,
}
_STATEMENTS: dict[str, Callable[[Session, Tokens], Result | None]] = {
    **{f"CREATE {what}": partial(action, replace=False) for what, action in _REPLACEABLE.items()},
    **{f"CREATE OR REPLACE {what}": partial(action, replace=True) for what, action in _REPLACEABLE.items()},
    **{
        f"CREATE {word}": partial(objects.create, kind=objects.KINDS[word])
        for word in ("CATALOG", "SCHEMA", "DATABASE", "VOLUME")
    },
    "CREATE EXTERNAL VOLUME": partial(objects.create, kind="volume", external=True),
    **{f"DROP {word}": partial(objects.drop, keyword=word) for word in objects.KINDS},
    **{f"ALTER {word}": partial(alter.alter, keyword=word) for word in objects.KINDS},
    "COMMENT ON": objects.comment_on,
    "TRUNCATE TABLE": objects.truncate,
    **dict.fromkeys(("OPTIMIZE", "VACUUM", "ANALYZE TABLE", "REFRESH TABLE"), objects.maintain),
    **dict.fromkeys(("USE CATALOG", "SET CATALOG"), partial(objects.use, kind="catalog")),
    **dict.fromkeys(("USE SCHEMA", "USE DATABASE", "USE"), partial(objects.use, kind="schema")),
    "GRANT": partial(governance.grant, revoke=False),
    "REVOKE": partial(governance.grant, revoke=True),
    "SET TAG ON": partial(governance.tag_on, unset=False),
    "UNSET TAG ON": partial(governance.tag_on, unset=True),
    "CREATE GOVERNED TAG": governance.create_governed_tag,
    "DROP GOVERNED TAG": governance.drop_governed_tag,
    **{
        f"SHOW {word}S": partial(show.names, kind=objects.KINDS[word])
        for word in ("CATALOG", "SCHEMA", "DATABASE", "VOLUME")
    },
    "SHOW USER FUNCTIONS": partial(show.names, kind="function"),
    "SHOW TABLES": partial(show.tables, views=False),
    "SHOW VIEWS": partial(show.tables, views=True),
    "SHOW COLUMNS": show.columns,
    "SHOW TBLPROPERTIES": show.properties,
    **dict.fromkeys(("SHOW GRANTS", "SHOW GRANT"), show.grants),
    **dict.fromkeys(("DESCRIBE", "DESC"), describe.describe),
}
_QUERIES = ("SELECT", "VALUES", "(")
_WRITES = ("WITH", "INSERT", "UPDATE", "DELETE", "MERGE")
_READS_METADATA = ("SHOW", "DESCRIBE", "DESC", "USE")
_OTHER_COMMANDS = """ALTER ANALYZE BEGIN CACHE CALL COMMIT CONVERT COPY CREATE DECLARE DENY DROP EXECUTE
    EXPLAIN FROM FSCK GET
    LIST MSCK PUT REFRESH REMOVE REORG REPLACE RESET RESTORE ROLLBACK SET SHOW SYNC TABLE UNDROP"""


def may_write(statement: str) -> bool:
    """A wrong yes only makes a query wait its turn."""
    first = Tokens(statement).next.text.upper()
    if first == "WITH":
        return any(word in statement.upper() for word in _WRITES[1:])
    return first not in (*_QUERIES, *_READS_METADATA)


def execute(session: Session, statement: str) -> Result:
    statement = markers.expand(statement, session.parameters)
    tokens = Tokens(statement)
    first = tokens.next.text.upper()
    if first in (*_QUERIES, *_WRITES):
        from fake_databricks.services.sql.query import select
        from fake_databricks.services.sql.statements import writes

        return (writes.write if may_write(statement) else select.select)(session, statement)
    if command := tokens.accept_any(*(phrase for phrase in _STATEMENTS if phrase.startswith(first))):
        return _STATEMENTS[command](session, tokens) or Result()
    if command := tokens.accept_any(*_OTHER_COMMANDS.split()):
        tokens.accept("OR REPLACE")
        raise NotServed(f"the SQL statement {command} {tokens.next.text.upper()[:40]}".strip())
    return tokens.fail()

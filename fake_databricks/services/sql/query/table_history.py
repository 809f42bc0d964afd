"""This module lists the commits of a table, for `DESCRIBE HISTORY` as a statement or inside a query."""

from datetime import UTC, datetime

from fake_databricks.services.sql.session import Result, Session, listing
from fake_databricks.services.sql.syntax import clauses


def history(session: Session, name: list[str]) -> Result:
    clauses.check_kind(table := session.find(name), "TABLE")
    session.metastore.access.require(table, "SELECT")
    rows = (
        (each.version, datetime.fromtimestamp(each.time / 1000, UTC), each.user, each.operation)
        for each in reversed(table.history)
    )
    return listing("version:bigint timestamp:timestamp userName operation", rows)

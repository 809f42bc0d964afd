"""This module turns DuckDB's errors into the ones that Databricks gives."""

import re

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError, unresolved_column

_UNRESOLVED_COLUMN = re.compile(
    r"(?:Referenced (?:update )?column|does not have a column (?:named|with name)"
    r'|Referenced table|Could not find key) "(.*?)"'
)
_MISSING_FROM_DUCKDB = re.compile(
    r"(?:Function|Type) with name \"?(\w+)\"? (?:does not exist|is not in the catalog)|Not implemented Error: (.*)"
)
# Databricks converts types more freely and is content with a NaN, so it may well accept these.
# A statement has passed Databricks' grammar by now, so DuckDB's parser can only be refusing our translation.
_STRICTER_IN_DUCKDB = re.compile(
    r"(?:Parser Error: |(?=No function matches|Could not choose|Cannot compare|Cannot mix|Unimplemented type"
    r"|cannot take|\w+ is undefined outside|\S+ takes exactly|Window functions are not supported here))(.*)"
)
# Each entry is a pattern of DuckDB's message, Databricks' condition, and a message that takes the pattern's group.
# The first entry that matches is used, and the last matches anything.
_CONDITIONS = (
    (
        r"NOT NULL constraint failed: \w+\.(.*)",
        "DELTA_NOT_NULL_CONSTRAINT_VIOLATED",
        "NOT NULL constraint violated for column: {}.",
    ),
    (r'Ambiguous reference to column name "(.*?)"', "AMBIGUOUS_REFERENCE", "Reference `{}` is ambiguous."),
    (r"(?i)(division|modulo) by zero", "DIVIDE_BY_ZERO", "Division by zero."),
    (r"Conversion Error: .*'no index (-?\d+)'", "INVALID_ARRAY_INDEX", "The index {} is out of bounds."),
    (
        r"Conversion Error: .*'not whole: (.*)'",
        "CAST_INVALID_INPUT",
        "The value '{}' cannot be cast to a whole number.",
    ),
    (r"Conversion Error: (.*out of range.*)", "CAST_OVERFLOW", "{}"),
    (r"Conversion Error: (.*)", "CAST_INVALID_INPUT", "{}"),
    (r"Out of Range Error: (.*)", "ARITHMETIC_OVERFLOW", "{}"),
    (r"(More than one row returned by a subquery)", "SCALAR_SUBQUERY_TOO_MANY_ROWS", "{} used as an expression."),
    (
        r'column "?(.*?)"? must appear in the GROUP BY',
        "MISSING_AGGREGATION",
        "`{}` is neither grouped by nor aggregated.",
    ),
    (r"(Out of Memory)", "OUT_OF_MEMORY", "The statement needs more memory than the warehouse has."),
    (r"(?:[\w ]+ Error: )?(.*)", "ANALYSIS_ERROR", "{}"),
)


def databricks_error(duckdb_message: str) -> SqlError | NotServed:
    """Returns the error that Databricks would give, or a refusal if Databricks might have run the statement."""
    message = duckdb_message.partition("\nLINE ")[0]  # What follows quotes our translation, not the user's SQL.
    if found := _UNRESOLVED_COLUMN.search(message):
        return unresolved_column(found[1])
    for refusal in (_MISSING_FROM_DUCKDB, _STRICTER_IN_DUCKDB):
        if found := refusal.search(message):
            detail = found[found.lastindex or 0]
            return NotServed(f"this SQL, which its engine cannot run: {detail}")
    for pattern, condition, template in _CONDITIONS:
        if found := re.search(pattern, message):
            return SqlError(condition, template.format(found[1]))
    raise AssertionError("the last of the conditions matches any message")

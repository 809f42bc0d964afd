"""The markers that stand for names or positions, replaced in the text before anything parses it."""

import re
from collections.abc import Mapping

from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens


def positional(index: int) -> str:
    return f"_{index}"


def bound(name: str, parameters: Mapping[str, Json]) -> Json:
    if name not in parameters:
        raise SqlError("UNBOUND_SQL_PARAMETER", f"Found the unbound parameter: {name}.")
    return parameters[name]


def expand(statement: str, parameters: Mapping[str, Json]) -> str:
    """`IDENTIFIER(:p)` becomes the name that it spells, quoted; the n-th `?` becomes a named marker."""
    if not re.search(r"(?i)\?|identifier\s*\(", statement):
        return statement
    tokens, pieces, position, count = Tokens(statement), [], 0, 0
    while (token := tokens.next).kind != "end":
        if tokens.accept("IDENTIFIER ("):
            text = _spelling(tokens, parameters)
            while tokens.accept("| |"):
                text += _spelling(tokens, parameters)
            end, spelt = tokens.next.end, Tokens(text)
            tokens.expect(")")
            replacement = backticked(*spelt.name())
            spelt.finish()
        elif tokens.accept("?"):
            replacement, end, count = f":{positional(count)} ", token.end, count + 1
        else:
            tokens.take()
            continue
        pieces += [statement[position : token.start], replacement]
        position = end
    return "".join([*pieces, statement[position:]])


def _spelling(tokens: Tokens, parameters: Mapping[str, Json]) -> str:
    return str(bound(tokens.identifier(), parameters).get("value", "")) if tokens.accept(":") else tokens.string()

"""This module gathers a request's arguments. The API takes them from the query and the body alike."""

from urllib.parse import parse_qsl

from fake_databricks.api.http.exchange import Exchange
from fake_databricks.core.json_objects import Json
from fake_databricks.core.operations import Fields, Operation, OperationTable, table_of
from fake_databricks.core.shapes import conform_request


def read_arguments(exchange: Exchange, operation: Operation | None) -> Json:
    arguments: Json = {name: value for name, value in exchange.query.items() if value}
    if operation and any("." in name or isinstance(operation.arguments.get(name), list) for name in arguments):
        arguments = _structured_query(exchange, operation)
    if exchange.body:
        arguments.update(exchange.body)
    if operation is None:
        return arguments
    checks_enums = not exchange.workspace.state.is_migrating
    return conform_request(arguments, operation, exchange.unknown_fields, checks_enums=checks_enums)


def _structured_query(exchange: Exchange, operation: Operation) -> Json:
    """A query gives a list by repeating its name, and a field of an object as `filter_by.policy_id`."""
    arguments: Json = {}
    query = exchange.environ.get("QUERY_STRING", "").encode("latin-1").decode(errors="replace")
    for name, value in parse_qsl(query, errors="replace"):
        _add(arguments, name, value, operation.arguments, table_of(operation.service))
    return arguments


def _add(arguments: Json, name: str, value: str, fields: Fields, table: OperationTable) -> None:
    outer_name, _, inner_name = name.partition(".")
    inner_fields = table.fields_of(fields.get(outer_name))
    if inner_name and inner_fields and isinstance(arguments.setdefault(outer_name, {}), dict):
        _add(arguments[outer_name], inner_name, value, inner_fields, table)
    elif isinstance(fields.get(name), list):
        arguments.setdefault(name, []).append(value)
    else:
        arguments.setdefault(name, value)

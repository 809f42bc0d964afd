"""This module has what the declarations of an account's resources share."""

from typing import Any

from fake_databricks.core.json_objects import Json
from fake_databricks.core.operations import PLACEHOLDER, Operation, find_operation, table_of
from fake_databricks.resources.call import ACCOUNT_ID, Call
from fake_databricks.resources.declaration import Revision


def with_account_id(call: Call[Any], document: Json) -> Json:
    """Any id stands for the account, so a reply has the one that the client used."""
    return document | {ACCOUNT_ID: call.arguments[ACCOUNT_ID]}


def creation_time(revision: Revision) -> Json:
    return {"creation_time": revision.milliseconds}


def caller_id(call: Call[Any]) -> int:
    return int(call.host.identity.directory.named(call.caller).id)


def at_path(full_name: str, path: str) -> Operation:
    """Gives an operation whose path is one `name` or `parent` in the SDK, with an argument for each id in that path.

    The account's id must stand apart, since a client may use any.
    """
    operation = find_operation(full_name)
    in_path = dict.fromkeys(PLACEHOLDER.findall(path), "string")
    arguments = {**in_path, **operation.arguments}
    body_fields = {} if operation.method == "GET" else table_of(operation.service).fields_of(operation.reply)
    for name in operation.path_arguments:
        if name not in in_path and name not in body_fields:
            del arguments[name]
    return operation._replace(path=path, arguments=arguments)

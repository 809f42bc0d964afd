"""This module makes the `Operation` objects that some services answer a write with, and that clients then poll.

An operation is not stored: it tells of the latest long operation on its document, as `phases.py` tracks it.
"""

from typing import Any

from fake_databricks.core.json_objects import Json
from fake_databricks.core.operations import Operation
from fake_databricks.declarations.phases import failure_of, phase_of
from fake_databricks.declarations.refusals import not_found
from fake_databricks.resources.call import Call


def describe_operation(call: Call[Any], document_id: str, name: str) -> Json:
    """Describes the operation on a document. That of a deleted one is done, with an empty response."""
    if document_id not in call.collection:
        return {"name": name, "done": True, "response": {}}
    document = call.collection.get(document_id)
    match phase_of(document):
        case "working":
            return {"name": name, "done": False}
        case "failed":
            error = {"error_code": "INTERNAL_ERROR", "message": failure_of(document)}
            return {"name": name, "done": True, "error": error}
        case "done":
            return {"name": name, "done": True, "response": call.shown(document_id)}


def operation_reply(call: Call[Any], document_id: str) -> Json:
    """Answers a write to a document whose id is its path, such as `projects/shop`."""
    return describe_operation(call, document_id, f"{document_id}/operations/{_operation_id(call, document_id)}")


def operation_route(service: str, prefix: str) -> Operation:
    """Gives the `own_operations` entry that `get_operation` serves. `{name}` has the form of the resource's names."""
    arguments = {"name": "string", "operation_id": "string"}
    return Operation(service, "get_operation", "GET", f"{prefix}/{{name}}/operations/{{operation_id}}", arguments)


def get_operation(call: Call[Any], name: str, operation_id: str) -> Json:
    if operation_id != _operation_id(call, name):
        raise not_found(f"Operation {name}/operations/{operation_id} does not exist")
    reply = operation_reply(call, name)
    call.polled(name)
    return reply


def _operation_id(call: Call[Any], document_id: str) -> str:
    return str(call.services.ids.derived("operation", document_id))

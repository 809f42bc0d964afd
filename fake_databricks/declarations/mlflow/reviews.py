"""This module serves the review of a model version: requests to move it to another stage, and comments."""

from fake_databricks.core.errors import AlreadyExists, NotFound
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.declarations.mlflow.model_versions import find_version, read_stage, save_version, transition
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import NO_METHODS, Id, Resource, Service
from fake_databricks.workspace import Workspace


def _activity(call: Call[Workspace], activity_type: str, stage: str, comment: str | None) -> Json:
    return without_empty(
        activity_type=activity_type,
        to_stage=read_stage(stage),
        comment=comment,
        user_id=call.caller,
        creation_timestamp=call.host.clock.now,
    )


def _open_requests(call: Call[Workspace], name: str, version: str) -> list[Json]:
    requests: list[Json] = find_version(call, name, version).get("open_requests", [])
    return requests


def _close(call: Call[Workspace], name: str, version: str, stage: str, creator: str | None = None) -> None:
    """Closes the requests for a stage: one creator's, or else everybody's."""
    requests = _open_requests(call, name, version)
    closed = [each for each in requests if each["to_stage"] == read_stage(stage) and creator in (None, each["user_id"])]
    if not closed:
        raise NotFound(f"Version {version} of model {name} has no open request for the stage {read_stage(stage)}.")
    still_open = [each for each in requests if each not in closed]
    save_version(call, find_version(call, name, version) | {"open_requests": still_open})


def _request(call: Call[Workspace], name: str, version: str, stage: str, comment: str | None = None) -> Json:
    requests = _open_requests(call, name, version)
    request = _activity(call, "REQUESTED_TRANSITION", stage, comment)
    if any(each["to_stage"] == request["to_stage"] and each["user_id"] == call.caller for each in requests):
        raise AlreadyExists(f"A request for the stage {request['to_stage']} is open already.")
    save_version(call, find_version(call, name, version) | {"open_requests": [*requests, request]})
    return {"request": request}


def _approve(
    call: Call[Workspace],
    name: str,
    version: str,
    stage: str,
    archive_existing_versions: bool = False,
    comment: str | None = None,
) -> Json:
    from_stage = find_version(call, name, version)["current_stage"]
    _close(call, name, version, stage)
    transition(call, name, version, stage, archive_existing_versions)
    return {"activity": _activity(call, "APPROVED_REQUEST", stage, comment) | {"from_stage": from_stage}}


def _reject(call: Call[Workspace], name: str, version: str, stage: str, comment: str | None = None) -> Json:
    _close(call, name, version, stage)
    return {"activity": _activity(call, "REJECTED_REQUEST", stage, comment)}


def _cancel(
    call: Call[Workspace], name: str, version: str, stage: str, creator: str, comment: str | None = None
) -> Json:
    _close(call, name, version, stage, creator)
    return {"activity": _activity(call, "CANCELLED_REQUEST", stage, comment)}


def _create_comment(call: Call[Workspace], name: str, version: str, comment: str) -> Json:
    find_version(call, name, version)
    return {"comment": call.collection.create({"comment": comment})}


def _update_comment(call: Call[Workspace], comment: str) -> Json:
    return {"comment": call.collection.replace(call.document_id, {"comment": comment})}


def _delete_comment(call: Call[Workspace]) -> None:
    call.services.delete(call.resource.name, call.document_id)


TRANSITION_REQUESTS = Service(
    sdk="model_registry",
    name="registry_transition_requests",
    functions={
        "create_transition_request": _request,
        "list_transition_requests": _open_requests,
        "approve_transition_request": _approve,
        "reject_transition_request": _reject,
        "delete_transition_request": _cancel,
    },
)
COMMENTS = Resource(
    sdk="model_registry",
    name="registry_comments",
    title="Comment",
    inventory_kind="registry comment",
    methods=NO_METHODS,
    functions={"create_comment": _create_comment, "update_comment": _update_comment, "delete_comment": _delete_comment},
    id=Id("id", "long_hex", seeded_by=("comment",)),
    set_on_create=lambda revision: {"user_id": revision.user, "creation_timestamp": revision.milliseconds},
    set_on_write=lambda revision: {"last_updated_timestamp": revision.milliseconds},
    is_in_inventory=False,
)

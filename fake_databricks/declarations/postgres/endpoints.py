"""This module declares the compute endpoints of Postgres branches. Their host names lead nowhere."""

from typing import Any

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit, required
from fake_databricks.declarations.phases import phase_of
from fake_databricks.declarations.postgres import shared
from fake_databricks.declarations.postgres.shared import BRANCHES, ENDPOINTS, PROJECTS, SUSPENSION
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example
from fake_databricks.resources.rules import at_most_one_of, within
from fake_databricks.workspace import Workspace

_LEAST = "autoscaling_limit_min_cu"
_MOST = "autoscaling_limit_max_cu"
_READ_WRITE = "ENDPOINT_TYPE_READ_WRITE"
_WIDEST_RANGE = 16
_WEEK_SECONDS = 604_800
DEFAULT_SETTINGS = {_LEAST: 1, _MOST: 1, "suspend_timeout_duration": "86400s"}


def check_settings(spec: Json) -> None:
    """Checks the spec of an endpoint, or a project's defaults for one."""
    for rule in (within(0.5, 64, _LEAST), within(0.5, 64, _MOST), at_most_one_of(*SUSPENSION)):
        rule(spec)
    if _LEAST in spec and _MOST in spec and not 0 <= spec[_MOST] - spec[_LEAST] <= _WIDEST_RANGE:
        raise InvalidParameter(f"{_MOST} must be at least {_LEAST}, and at most {_WIDEST_RANGE} more.")
    shared.check_duration(spec, "suspend_timeout_duration", 60, _WEEK_SECONDS)


def add_primary_endpoint(call: Call[Workspace], branch: str, spec: Json) -> None:
    shared.store(call, ENDPOINTS, f"{branch}/endpoints/primary", spec | {"endpoint_type": _READ_WRITE})


def _status(call: Call[Workspace], endpoint: Json) -> Json:
    project = call.services[PROJECTS].get(call.services[BRANCHES].get(endpoint["parent"])["parent"])
    defaults = shared.merged(DEFAULT_SETTINGS, project["spec"].get("default_endpoint_settings", {}))
    spec = shared.merged(defaults, endpoint["spec"])
    host = f"ep-{endpoint['uid']}.database.invalid"
    state = "IDLE" if spec.get("disabled") else "ACTIVE"
    return {
        "disabled": False,
        "group": {"min": 1, "max": 1},
        **omit(spec, "no_suspension", "pg_settings"),
        "endpoint_id": shared.own_id_of(endpoint),
        "current_state": "INIT" if phase_of(endpoint) == "working" else state,
        "hosts": {"host": host} if spec["endpoint_type"] == _READ_WRITE else {"host": host, "read_only_host": host},
    }


def _create(
    call: Call[Workspace], parent: str, endpoint_id: str, replace_existing: bool = False, **fields: Any
) -> Json:
    name = shared.new_path(call, parent, endpoint_id)
    spec = required(fields, "spec")
    endpoint_type = required(spec, "endpoint_type", "spec.")
    if replace_existing and name in call.collection:
        return _respecify(call, name, shared.merged(call.collection.get(name)["spec"], spec))
    if endpoint_type == _READ_WRITE and name not in call.collection:
        raise InvalidParameter(f"{parent} has a read-write endpoint already, named primary.")
    shared.store(call, ENDPOINTS, name, spec)
    return shared.created(call, name)


def _update(call: Call[Workspace], name: str, update_mask: str, **fields: Any) -> Json:
    return _respecify(call, name, shared.updated_spec(call, name, update_mask, fields.get("spec", {})))


def _respecify(call: Call[Workspace], name: str, spec: Json) -> Json:
    shared.keeps(call.collection.get(name)["spec"], spec, "endpoint_type")
    return shared.respecify(call, name, spec)


def _delete(call: Call[Workspace], name: str) -> Json:
    if shared.live(call, ENDPOINTS, name)["spec"]["endpoint_type"] == _READ_WRITE:
        raise shared.ManagedByParent(f"The read-write endpoint {name} is deleted only with its branch.")
    return shared.delete(call, name)


POSTGRES_ENDPOINTS = shared.declare(
    ENDPOINTS,
    "projects/*/branches/*/endpoints/*",
    parent=BRANCHES,
    title="Endpoint",
    inventory_kind="postgres endpoint",
    methods=shared.methods_of("endpoint"),
    functions={"create_endpoint": _create, "update_endpoint": _update, "delete_endpoint": _delete},
    status_of=_status,
    rules=(lambda endpoint: check_settings(endpoint["spec"]),),
    terraform={"databricks_postgres_endpoint": "{name}"},
    example=Example({"endpoint_id": "replica", "spec": {"endpoint_type": "ENDPOINT_TYPE_READ_ONLY"}}),
)

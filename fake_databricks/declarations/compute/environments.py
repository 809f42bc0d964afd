"""This module declares the base environments of serverless compute. No file is read, and nothing is installed."""

import re

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit, pick
from fake_databricks.core.operations import table_of
from fake_databricks.declarations.refusals import already_exists
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import NO_METHODS, Example, Id, Methods, Progress, Resource, Service
from fake_databricks.resources.masks import EVERYTHING, check_mask, masked
from fake_databricks.workspace import Workspace

_ENVIRONMENTS = "workspace-base-environments"
_DEFAULT = "default-workspace-base-environment"
_DEFAULT_FIELDS = ("cpu_workspace_base_environment", "gpu_workspace_base_environment")
_CREATE_OPTIONS = ("request_id", "workspace_base_environment_id")
_CHOSEN_ID = re.compile(r"[a-z0-9-]{4,63}")
_PROVIDED_PREFIX = f"{_ENVIRONMENTS}/databricks_"
"""Databricks provides such environments. They are not listed here, but may be made the default."""


def _failure(message: str) -> Json:
    return {"status": "FAILED", "message": message}


_BUILD = Progress(working={"status": "PENDING", "message": None}, done={"status": "CREATED"}, failed=_failure)
_REFRESH = _BUILD._replace(working={"status": "REFRESHING", "message": None})


def _shown(workspace: Workspace, environment: Json) -> Json:
    is_default = environment["name"] in pick(_defaults(workspace), *_DEFAULT_FIELDS).values()
    return omit(environment, *_CREATE_OPTIONS) | {"is_default": is_default}


def _operation(workspace: Workspace, name: str) -> Json:
    environment = _shown(workspace, workspace.services[_ENVIRONMENTS].get(name))
    operation = {"name": f"operations/{name.removeprefix(f'{_ENVIRONMENTS}/')}", "metadata": {}}
    if environment["status"] == "FAILED":
        return operation | {"done": True, "error": {"error_code": "INVALID_STATE", "message": environment["message"]}}
    if environment["status"] == "CREATED":
        return operation | {"done": True, "response": environment}
    return operation | {"done": False}


def _with_authors(call: Call[Workspace], environment: Json) -> Json:
    _, user_id = call.host.identity.me()
    return {"creator_user_id": user_id} | environment | {"last_updated_user_id": user_id}


def _create(call: Call[Workspace], workspace_base_environment_id: str = "", request_id: str = "") -> Json:
    for existing in call.collection.all():
        if request_id and existing.get("request_id") == request_id:
            return _operation(call.host, existing["name"])
    if workspace_base_environment_id and not _CHOSEN_ID.fullmatch(workspace_base_environment_id):
        raise InvalidParameter("workspace_base_environment_id must be 4 to 63 lower-case letters, digits or hyphens.")
    environment = standard.new_document(call)
    own_id = workspace_base_environment_id or call.services.ids.uuid("base environment", environment["display_name"])
    name = standard.add(call, environment | {"name": f"{_ENVIRONMENTS}/{own_id}"})
    return _operation(call.host, name)


def _update(call: Call[Workspace], name: str) -> Json:
    standard.save(call, name, standard.updated_document(call) | pick(call.document, "base_environment_type"))
    return _operation(call.host, name)


def _refresh(call: Call[Workspace], name: str) -> Json:
    call.begin(name, _REFRESH)
    return _operation(call.host, name)


BASE_ENVIRONMENTS = Resource(
    sdk="environments",
    name=_ENVIRONMENTS,
    title="Workspace base environment",
    inventory_kind="base environment",
    methods=Methods.of("workspace_base_environment"),
    functions={
        "create_workspace_base_environment": _create,
        "update_workspace_base_environment": _update,
        "refresh_workspace_base_environment": _refresh,
    },
    path_forms={"name": f"{_ENVIRONMENTS}/*"},
    admin_only="writes",
    id=Id("name", "given"),
    name_field="display_name",
    required=("display_name",),
    also_kept=_CREATE_OPTIONS,
    defaults={"base_environment_type": "CPU"},
    set_on_create=lambda revision: {"create_time": revision.timestamp},
    set_on_write=lambda revision: {"update_time": revision.timestamp},
    read_only=("creator_user_id", "last_updated_user_id", "is_default"),
    prepare=_with_authors,
    show=lambda call, environment: _shown(call.host, environment),
    on_create=_BUILD,
    on_update=_BUILD,
    duplicate_error=already_exists,
    terraform={"databricks_environments_workspace_base_environment": "{name}"},
    example=Example(
        {
            "workspace_base_environment_id": "science",
            "display_name": "Science",
            "filepath": "/Workspace/Shared/science.yaml",
        },
        change={"display_name": "Research"},
    ),
)


def _get_operation(call: Call[Workspace], name: str) -> Json:
    environment_name = f"{_ENVIRONMENTS}/{name.removeprefix('operations/')}"
    answer = _operation(call.host, environment_name)
    if not call.is_reply_lost:
        call.services.long_operations.polled(_ENVIRONMENTS, environment_name)
    return answer


ENVIRONMENT_OPERATIONS = Service(
    sdk="environments",
    name="environment-operations",
    functions={"get_operation": _get_operation},
    path_forms={"name": "operations/*"},
)


def _defaults(workspace: Workspace) -> Json:
    settings = workspace.services[_DEFAULT]
    return settings.get(_DEFAULT) if _DEFAULT in settings else {"name": _DEFAULT}


def _update_defaults(call: Call[Workspace], update_mask: str, **fields: object) -> Json:
    """The mask `*` sets what is sent, and unsets nothing."""
    check_mask(update_mask, dict.fromkeys(_DEFAULT_FIELDS, "string"), table_of("environments"))
    sent = {name: value for name, value in pick(fields, *_DEFAULT_FIELDS).items() if value}
    old = _defaults(call.host)
    defaults = old | sent if update_mask == EVERYTHING else masked(old, sent, update_mask)
    for field in _DEFAULT_FIELDS:
        name = defaults.get(field)
        if name and name != old.get(field) and not name.startswith(_PROVIDED_PREFIX):
            call.services[_ENVIRONMENTS].get(name)
    if _DEFAULT in call.collection:
        return call.collection.replace(_DEFAULT, defaults)
    return call.collection.create(defaults)


DEFAULT_BASE_ENVIRONMENT = Resource(
    sdk="environments",
    name=_DEFAULT,
    title="Default workspace base environment",
    inventory_kind="default base environment",
    methods=NO_METHODS,
    functions={
        "get_default_workspace_base_environment": lambda call: _defaults(call.host),
        "update_default_workspace_base_environment": _update_defaults,
    },
    path_forms={"name": _DEFAULT},
    admin_only="writes",
    id=Id("name", "given"),
    is_in_inventory=False,
)

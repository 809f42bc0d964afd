"""This module has the resource for the access control list of a cluster, cluster policy, job or SQL warehouse."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from fake_databricks.core.json_objects import Json, pick, without_empty
from tofu_harness.module.configuration import Declaration
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import DraftPlan
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.schema import SchemaRule

_ADMINS = "admins"
_PRINCIPAL_FIELDS = ("user_name", "group_name", "service_principal_name")


class _CreatorLookup(Protocol):
    def __call__(self, client: Client, object_id: str) -> str: ...


class _ControlledType(NamedTuple):
    """A controlled type is a type of object that has an access control list."""

    id_attribute: str
    caller_keeps_managing: bool = False
    """A list that does not name the caller gets CAN_MANAGE for the caller added."""
    fetch_creator: _CreatorLookup | None = None
    """Only a type whose objects must have an owner has this."""


def _job_creator(client: Client, object_id: str) -> str:
    return str(client.call("GET", "2.2/jobs/get", job_id=object_id)["creator_user_name"])


def _warehouse_creator(client: Client, object_id: str) -> str:
    return str(client.call("GET", f"2.0/sql/warehouses/{object_id}")["creator_name"])


_TYPES_BY_PATH = {
    "clusters": _ControlledType("cluster_id", caller_keeps_managing=True),
    "cluster-policies": _ControlledType("cluster_policy_id"),
    "jobs": _ControlledType("job_id", fetch_creator=_job_creator),
    "sql/warehouses": _ControlledType("sql_endpoint_id", caller_keeps_managing=True, fetch_creator=_warehouse_creator),
}
_ID_ATTRIBUTES = tuple(object_type.id_attribute for object_type in _TYPES_BY_PATH.values())
_SUPPORTED_ATTRIBUTES = (*_ID_ATTRIBUTES, "id", "object_type", "access_control", "provider_config")


class PermissionsResource(ManagedResource):
    """This resource owns an object's whole access control list. Its id is a path, such as `/jobs/123`."""

    name = "databricks_permissions"
    rules = (SchemaRule(*_ID_ATTRIBUTES, forces_replacement=True, conflicts_with=_ID_ATTRIBUTES),)

    def unsupported_in(self, declaration: Declaration) -> Iterator[str]:
        for name in self.root.children:
            if name not in _SUPPORTED_ATTRIBUTES and declaration.value(name):
                yield f".{name}"

    def amend_plan(self, client: Client, draft: DraftPlan) -> None:
        for name, value in draft.values.items():
            if value and name not in _SUPPORTED_ATTRIBUTES:
                raise Unsupported(f"{self.name}.{name}")
        entries = draft.values["access_control"]
        if isinstance(entries, list):  # Otherwise it is unknown.
            draft.values["access_control"] = [_nulls_as_empty_text(entry) for entry in entries]

    def create(self, client: Client, data: ResourceData) -> None:
        resource_id = _configured_id(data)
        _put_configured_entries(client, resource_id, data)
        data["id"] = resource_id

    def read(self, client: Client, data: ResourceData) -> None:
        object_type, object_id = _parse_id(data["id"])
        reply = client.get_cluster_or_job(f"2.0/permissions{data['id']}")
        # The admins and the caller have entries that nobody configured. Those must not show as drift.
        configured = {_principal(entry) for entry in data["access_control"] or ()}
        ignored = {_ADMINS, client.user_name()} - configured
        entries = [entry for entry in _direct_entries(reply) if _principal(entry) not in ignored]
        if not entries:
            raise ProviderError("no permissions are left", is_missing=True)
        data.store_reply({"access_control": entries, "object_type": reply["object_type"]})
        data[object_type.id_attribute] = object_id

    def update(self, client: Client, data: ResourceData) -> None:
        _put_configured_entries(client, data["id"], data)

    def delete(self, client: Client, data: ResourceData) -> None:
        """Keep only the admins' entries, and give the object back to its creator."""
        object_type, object_id = _parse_id(data["id"])
        entries = _direct_entries(client.call("GET", f"2.0/permissions{data['id']}"))
        creator = object_type.fetch_creator(client, object_id) if object_type.fetch_creator else ""
        admin_entries = [entry for entry in entries if entry.get("group_name") == _ADMINS]
        _put_entries(client, data["id"], admin_entries, default_owner=creator)


def _configured_id(data: ResourceData) -> str:
    for path, object_type in _TYPES_BY_PATH.items():
        if object_id := data[object_type.id_attribute]:
            return f"/{path}/{object_id}"
    raise ProviderError("at least one type of resource identifier must be set")


def _parse_id(resource_id: str) -> tuple[_ControlledType, str]:
    """Return the object's type and its own id."""
    path, _, object_id = resource_id.removeprefix("/").rpartition("/")
    if path not in _TYPES_BY_PATH:
        raise Unsupported(f"permissions on {resource_id}")
    return _TYPES_BY_PATH[path], object_id


def _nulls_as_empty_text(entry: Json) -> Json:
    return {name: "" if value is None else value for name, value in entry.items()}


def _principal(entry: Json) -> str:
    for field in _PRINCIPAL_FIELDS:
        if entry.get(field):
            return str(entry[field])
    return ""


def _direct_entries(reply: Json) -> list[Json]:
    """Return the permissions that are not inherited, in the form that a request has."""
    entries = []
    for entry in reply.get("access_control_list", ()):
        for permission in entry["all_permissions"]:
            if not permission.get("inherited"):
                entries.append(pick(entry, *_PRINCIPAL_FIELDS) | pick(permission, "permission_level"))
    return entries


def _put_configured_entries(client: Client, resource_id: str, data: ResourceData) -> None:
    entries = data.as_request()["access_control"]
    if any(entry.get("group_name") == _ADMINS for entry in entries):
        raise ProviderError("it is not possible to modify admin permissions")
    _put_entries(client, resource_id, entries, default_owner=client.user_name())


def _put_entries(client: Client, resource_id: str, entries: list[Json], default_owner: str) -> None:
    """Replace the object's list with these entries, and with those that its type must have."""
    object_type, _ = _parse_id(resource_id)
    caller = client.user_name()
    entries = list(entries)
    if object_type.caller_keeps_managing and not any(_principal(entry) == caller for entry in entries):
        entries.append({"user_name": caller, "permission_level": "CAN_MANAGE"})
    needs_owner = object_type.fetch_creator is not None
    if needs_owner and not any(entry["permission_level"] == "IS_OWNER" for entry in entries):
        entries.append({"user_name": default_owner, "permission_level": "IS_OWNER"})
    client.call("PUT", f"2.0/permissions{resource_id}", without_empty(access_control_list=entries))

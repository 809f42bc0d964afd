"""databricks_permissions, on the objects that the built-in provider can make."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from fake_databricks.core.json_objects import Json, pick, without_empty
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import Planned
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.schema import Rules

_PRINCIPALS = ("user_name", "group_name", "service_principal_name")


class _Target(NamedTuple):
    attribute: str
    caller_manages: bool = False
    creator: Callable[[Client, str], str] | None = None
    """Reads it, for a kind of object that must have an owner."""


_TARGETS = {
    "clusters": _Target("cluster_id", caller_manages=True),
    "cluster-policies": _Target("cluster_policy_id"),
    "jobs": _Target(
        "job_id", creator=lambda client, id: client.call("GET", "2.2/jobs/get", job_id=id)["creator_user_name"]
    ),
    "sql/warehouses": _Target(
        "sql_endpoint_id",
        caller_manages=True,
        creator=lambda client, id: client.call("GET", f"2.0/sql/warehouses/{id}")["creator_name"],
    ),
}
_ATTRIBUTES = tuple(target.attribute for target in _TARGETS.values())


def _name(entry: Json) -> str:
    return next((entry[field] for field in _PRINCIPALS if entry.get(field)), "")


def _target(data: Data) -> tuple[_Target, str]:
    word, _, object_id = data["id"].removeprefix("/").rpartition("/")
    if word not in _TARGETS:
        raise Unsupported(f"permissions on {data['id']}")
    return _TARGETS[word], object_id


def _direct(reply: Json) -> list[Json]:
    return [
        pick(entry, *_PRINCIPALS) | pick(held, "permission_level")
        for entry in reply.get("access_control_list", ())
        for held in entry["all_permissions"]
        if not held.get("inherited")
    ]


def _put(client: Client, data: Data, entries: list[Json], owner: str) -> None:
    target, me = _target(data)[0], client.user_name()
    if target.caller_manages and me not in map(_name, entries):
        entries.append({"user_name": me, "permission_level": "CAN_MANAGE"})
    if target.creator and all(entry["permission_level"] != "IS_OWNER" for entry in entries):
        entries.append({"user_name": owner, "permission_level": "IS_OWNER"})
    client.call("PUT", f"2.0/permissions{data['id']}", without_empty(access_control_list=entries))


class Permissions(Resource):
    name = "databricks_permissions"
    rules: ClassVar[Rules] = {" ".join(_ATTRIBUTES): {"replaces": True, "conflicts": _ATTRIBUTES}}

    def adjust(self, client: Client, planned: Planned) -> None:
        for name, value in planned.values.items():
            if value and name not in (*_ATTRIBUTES, "id", "object_type", "access_control", "provider_config"):
                raise Unsupported(f"{self.name}.{name}")
        if isinstance(entries := planned.values["access_control"], list):
            planned.values["access_control"] = [
                {name: "" if value is None else value for name, value in entry.items()} for entry in entries
            ]

    def create(self, client: Client, data: Data) -> None:
        ids = [f"/{word}/{data[target.attribute]}" for word, target in _TARGETS.items() if data[target.attribute]]
        if not ids:
            raise ProviderError("at least one type of resource identifier must be set")
        self.update(client, Data(self.root, data | {"id": ids[0]}))
        data["id"] = ids[0]

    def update(self, client: Client, data: Data) -> None:
        entries = data.request()["access_control"]
        if any(entry.get("group_name") == "admins" for entry in entries):
            raise ProviderError("it is not possible to modify admin permissions")
        _put(client, data, entries, client.user_name())

    def read(self, client: Client, data: Data) -> None:
        target, object_id = _target(data)
        reply = client.read(f"2.0/permissions{data['id']}")
        unseen = {"admins", client.user_name()} - set(map(_name, data["access_control"] or ()))
        if not (entries := [entry for entry in _direct(reply) if _name(entry) not in unseen]):
            raise ProviderError("no permissions are left", missing=True)
        data.absorb({"access_control": entries, "object_type": reply["object_type"]})
        data[target.attribute] = object_id

    def delete(self, client: Client, data: Data) -> None:
        target, object_id = _target(data)
        held = _direct(client.call("GET", f"2.0/permissions{data['id']}"))
        creator = target.creator(client, object_id) if target.creator else ""
        _put(client, data, [entry for entry in held if entry.get("group_name") == "admins"], creator)

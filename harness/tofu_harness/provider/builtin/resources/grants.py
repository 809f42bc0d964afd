"""databricks_grant, which owns one principal's privileges, and databricks_grants, which owns everybody's."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from fake_databricks.core.json_objects import Json, without_empty
from tofu_harness.provider.builtin.client import UC, Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.resources.securables import check_metastore
from tofu_harness.provider.builtin.schema import Rules
from tofu_harness.provider.builtin.values import has_unknown

_SERVED = ("catalog", "schema", "table", "volume", "metastore")
_OTHERS = (
    *("credential", "external_location", "foreign_connection", "function", "mcp_service", "model"),
    *("model_provider_service", "model_service", "pipeline", "recipient", "share", "storage_credential"),
)
_SECURABLES = (*_SERVED, *_OTHERS)
_RULES: Rules = {" ".join(_SERVED): {"replaces": True}, " ".join(_OTHERS): {"refused": True}}

Held = dict[str, set[str]]


def _normal(privileges: Iterable[str]) -> set[str]:
    return {privilege.upper().replace(" ", "_") for privilege in privileges}


def _held(assignments: Iterable[Json]) -> Held:
    return {each["principal"]: _normal(each["privileges"]) for each in assignments}


def _same_grants(old: list[Json], new: list[Json]) -> bool:
    def key(grants: list[Json]) -> set[tuple[str, frozenset[str]]]:
        return {(each["principal"].lower(), frozenset(_normal(each["privileges"]))) for each in grants}

    return not has_unknown(new) and key(old) == key(new)


class _Permissions(Resource):
    id_parts: ClassVar[int]

    def wanted(self, data: Data) -> Held:
        raise NotImplementedError

    def validate(self, config: Json, folder: Path) -> list[ProviderError]:
        if all(config[name] is None for name in _SECURABLES):
            return [ProviderError("Missing required argument", f"One of {', '.join(_SECURABLES)} must be specified.")]
        return super().validate(config, folder)

    def _current(self, client: Client, resource_id: str) -> Held:
        parts = resource_id.split("/", self.id_parts - 1)
        if len(parts) != self.id_parts:
            raise ProviderError(
                f"ID must be {('two', 'three')[self.id_parts - 2]} elements split by `/`: {resource_id}"
            )
        held = _held(client.call("GET", f"{UC}/permissions/{parts[0]}/{parts[1]}").get("privilege_assignments", ()))
        return {principal: privileges for principal, privileges in held.items() if parts[2:] in ([], [principal])}

    def _replace(self, client: Client, data: Data, resource_id: str, wanted: Held) -> None:
        def changes() -> list[Json]:
            current = self._current(client, resource_id)
            pairs = {name: (wanted.get(name, set()), current.get(name, set())) for name in sorted({*wanted, *current})}
            return [
                without_empty(principal=name, add=sorted(new - old), remove=sorted(old - new))
                for name, (new, old) in pairs.items()
                if new != old
            ]

        check_metastore(client, data["metastore"])
        kind, name, *_ = resource_id.split("/")
        if needed := changes():
            client.call("PATCH", f"{UC}/permissions/{kind}/{name}", {"changes": needed})
            # The official provider asks again for a minute first. A fake's answer never changes.
            if left := changes():
                raise ProviderError(
                    f"permissions for {kind}-{name} do not read back as configured; still to change: {left}"
                )

    def create(self, client: Client, data: Data) -> None:
        kind = next((kind for kind in _SERVED if data[kind]), "unknown")
        resource_id = "/".join(filter(None, (kind, data.get(kind), data.get("principal"))))
        self._replace(client, data, resource_id, self.wanted(data))
        data["id"] = resource_id

    def update(self, client: Client, data: Data) -> None:
        self._replace(client, data, data["id"], self.wanted(data))

    def delete(self, client: Client, data: Data) -> None:
        self._replace(client, data, data["id"], {})

    def read(self, client: Client, data: Data) -> None:
        if not (held := self._current(client, data["id"])):
            raise ProviderError("got empty permissions list", missing=True)
        assignments = [{"principal": name, "privileges": sorted(privileges)} for name, privileges in held.items()]
        data.absorb(assignments[0] | {"grant": assignments})
        kind, name, *_ = data["id"].split("/")
        data[kind] = name


class Grant(_Permissions):
    name = "databricks_grant"
    id_parts = 3
    rules: ClassVar[Rules] = {
        **_RULES,
        " ".join(_SECURABLES): {"conflicts": _SECURABLES},
        "principal": {"replaces": True},
        "privileges": {"same": lambda old, new: _normal(old) == _normal(new)},
    }

    def wanted(self, data: Data) -> Held:
        return {data["principal"]: _normal(data["privileges"] or ())}


class Grants(_Permissions):
    name = "databricks_grants"
    id_parts = 2
    rules: ClassVar[Rules] = {**_RULES, "grant": {"same": _same_grants}}

    def wanted(self, data: Data) -> Held:
        return _held(data["grant"])

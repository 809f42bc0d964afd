"""This module has the two resources that grant privileges on an object of Unity Catalog."""

from collections.abc import Iterable
from pathlib import Path

from fake_databricks.core.json_objects import Json, without_empty
from tofu_harness.provider.builtin.client import UNITY_CATALOG, Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.resources.securables import check_metastore
from tofu_harness.provider.builtin.schema import SchemaRule
from tofu_harness.provider.builtin.values import has_unknown

# Each type of securable is also the name of the attribute that names one.
_SUPPORTED_TYPES = ("catalog", "schema", "table", "volume", "metastore")
_UNSUPPORTED_TYPES = (
    "credential",
    "external_location",
    "foreign_connection",
    "function",
    "mcp_service",
    "model",
    "model_provider_service",
    "model_service",
    "pipeline",
    "recipient",
    "share",
    "storage_credential",
)
_SECURABLE_TYPES = (*_SUPPORTED_TYPES, *_UNSUPPORTED_TYPES)
_SECURABLE_RULES = (
    SchemaRule(*_SUPPORTED_TYPES, forces_replacement=True),
    SchemaRule(*_UNSUPPORTED_TYPES, unsupported=True),
)

PrivilegesByPrincipal = dict[str, set[str]]


def _normalized(privileges: Iterable[str]) -> set[str]:
    return {privilege.upper().replace(" ", "_") for privilege in privileges}


def _by_principal(assignments: Iterable[Json]) -> PrivilegesByPrincipal:
    return {assignment["principal"]: _normalized(assignment["privileges"]) for assignment in assignments}


def _same_privileges(old: list[str], new: list[str]) -> bool:
    return _normalized(old) == _normalized(new)


def _same_grants(old: list[Json], new: list[Json]) -> bool:
    def comparable(grants: list[Json]) -> set[tuple[str, frozenset[str]]]:
        return {(grant["principal"].lower(), frozenset(_normalized(grant["privileges"]))) for grant in grants}

    return not has_unknown(new) and comparable(old) == comparable(new)


def _fetch_privileges(client: Client, securable_type: str, securable_name: str) -> PrivilegesByPrincipal:
    reply = client.call("GET", f"{UNITY_CATALOG}/permissions/{securable_type}/{securable_name}")
    return _by_principal(reply.get("privilege_assignments", ()))


def _changes_between(current: PrivilegesByPrincipal, wanted: PrivilegesByPrincipal) -> list[Json]:
    changes = []
    for principal in sorted(current.keys() | wanted.keys()):
        old = current.get(principal, set())
        new = wanted.get(principal, set())
        if old != new:
            changes.append(without_empty(principal=principal, add=sorted(new - old), remove=sorted(old - new)))
    return changes


def _configured_id(data: ResourceData) -> str:
    securable_type = next((name for name in _SUPPORTED_TYPES if data[name]), "unknown")
    parts = [securable_type, data.get(securable_type), data.get("principal")]
    return "/".join(part for part in parts if part)


class _PrivilegesResource(ManagedResource):
    """This is the base of both resources. Their ids start with the securable's type and name, as in `catalog/main`."""

    def wanted_privileges(self, data: ResourceData) -> PrivilegesByPrincipal:
        raise NotImplementedError

    def current_privileges(self, client: Client, resource_id: str) -> PrivilegesByPrincipal:
        """Fetch those of the securable's privileges that this resource owns."""
        raise NotImplementedError

    def validate(self, config: Json, folder: Path) -> list[ProviderError]:
        if all(config[name] is None for name in _SECURABLE_TYPES):
            detail = f"One of {', '.join(_SECURABLE_TYPES)} must be specified."
            return [ProviderError("Missing required argument", detail)]
        return super().validate(config, folder)

    def create(self, client: Client, data: ResourceData) -> None:
        resource_id = _configured_id(data)
        self._set_privileges(client, data, resource_id, self.wanted_privileges(data))
        data["id"] = resource_id

    def read(self, client: Client, data: ResourceData) -> None:
        current = self.current_privileges(client, data["id"])
        if not current:
            raise ProviderError("got empty permissions list", is_missing=True)
        assignments = [
            {"principal": principal, "privileges": sorted(privileges)} for principal, privileges in current.items()
        ]
        # Each resource takes the fields that its schema has: those of the one assignment, or the list of all.
        data.store_reply(assignments[0] | {"grant": assignments})
        securable_type, securable_name, *_ = data["id"].split("/")
        data[securable_type] = securable_name

    def update(self, client: Client, data: ResourceData) -> None:
        self._set_privileges(client, data, data["id"], self.wanted_privileges(data))

    def delete(self, client: Client, data: ResourceData) -> None:
        self._set_privileges(client, data, data["id"], wanted={})

    def _set_privileges(
        self, client: Client, data: ResourceData, resource_id: str, wanted: PrivilegesByPrincipal
    ) -> None:
        check_metastore(client, data["metastore"])
        securable_type, securable_name, *_ = resource_id.split("/")
        changes = _changes_between(self.current_privileges(client, resource_id), wanted)
        if not changes:
            return
        client.call("PATCH", f"{UNITY_CATALOG}/permissions/{securable_type}/{securable_name}", {"changes": changes})

        # The official provider keeps asking for a minute before it fails. A fake's answer would not change.
        remaining = _changes_between(self.current_privileges(client, resource_id), wanted)
        if remaining:
            raise ProviderError(
                f"permissions for {securable_type}-{securable_name} do not read back as configured; "
                f"still to change: {remaining}"
            )


class GrantResource(_PrivilegesResource):
    """This resource owns one principal's privileges on a securable, and leaves everyone else's alone."""

    name = "databricks_grant"
    rules = (
        *_SECURABLE_RULES,
        SchemaRule(*_SECURABLE_TYPES, conflicts_with=_SECURABLE_TYPES),
        SchemaRule("principal", forces_replacement=True),
        SchemaRule("privileges", is_same=_same_privileges),
    )

    def wanted_privileges(self, data: ResourceData) -> PrivilegesByPrincipal:
        return {data["principal"]: _normalized(data["privileges"] or ())}

    def current_privileges(self, client: Client, resource_id: str) -> PrivilegesByPrincipal:
        try:
            securable_type, securable_name, principal = resource_id.split("/", maxsplit=2)
        except ValueError:
            raise ProviderError(f"ID must be three elements split by `/`: {resource_id}") from None
        privileges = _fetch_privileges(client, securable_type, securable_name)
        return {principal: privileges[principal]} if principal in privileges else {}


class GrantsResource(_PrivilegesResource):
    """This resource owns all privileges on a securable, and revokes any that it does not list."""

    name = "databricks_grants"
    rules = (*_SECURABLE_RULES, SchemaRule("grant", is_same=_same_grants))

    def wanted_privileges(self, data: ResourceData) -> PrivilegesByPrincipal:
        return _by_principal(data["grant"])

    def current_privileges(self, client: Client, resource_id: str) -> PrivilegesByPrincipal:
        try:
            securable_type, securable_name = resource_id.split("/", maxsplit=1)
        except ValueError:
            raise ProviderError(f"ID must be two elements split by `/`: {resource_id}") from None
        return _fetch_privileges(client, securable_type, securable_name)

"""This module lists and changes the privileges that principals hold on a securable."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from fake_databricks.core.errors import InvalidParameter, NotFound, NotServed
from fake_databricks.core.json_objects import Json, required
from fake_databricks.services.catalog.kinds import GATEWAY_KINDS
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable, SecurableKind

_COMMON = {"ALL_PRIVILEGES", "MANAGE", "APPLY_TAG", "READ_METADATA"}
_ON_A_SECRET = {"ALL_PRIVILEGES", "MANAGE", "READ_SECRET", "WRITE_SECRET", "REFERENCE_SECRET"}
_ON_A_METASTORE = {
    "CREATE_CATALOG",
    "CREATE_CLEAN_ROOM",
    "CREATE_CONNECTION",
    "CREATE_EXTERNAL_LOCATION",
    "CREATE_EXTERNAL_METADATA",
    "CREATE_PROVIDER",
    "CREATE_RECIPIENT",
    "CREATE_SHARE",
    "CREATE_SERVICE_CREDENTIAL",
    "CREATE_STORAGE_CREDENTIAL",
    "SET_SHARE_PERMISSION",
    "USE_MARKETPLACE_ASSETS",
    "USE_PROVIDER",
    "USE_RECIPIENT",
    "USE_SHARE",
    "MANAGE_ALLOWLIST",
}
_ON_A_SCHEMA = {
    *_COMMON,
    *_ON_A_SECRET,
    "USE_SCHEMA",
    "CREATE_TABLE",
    "CREATE_FUNCTION",
    "CREATE_VOLUME",
    "CREATE_MODEL",
    "CREATE_MATERIALIZED_VIEW",
    "CREATE_MODEL_VERSION",
    "CREATE_CONNECTION",
    "CREATE_FEATURE",
    "CREATE_SECRET",
    "CREATE_SERVICE",
    "READ_FEATURE",
    "SELECT",
    "MODIFY",
    "EXECUTE",
    "REFRESH",
    "READ_VOLUME",
    "WRITE_VOLUME",
    "EXTERNAL_USE_SCHEMA",
}
_ON_A_VIEW = _COMMON | {"SELECT"}
_ON_STORAGE = {"ALL_PRIVILEGES", "MANAGE", "CREATE_EXTERNAL_TABLE", "READ_FILES", "WRITE_FILES"}
_ON_A_LOCATION = _ON_STORAGE | {
    "CREATE_EXTERNAL_VOLUME",
    "CREATE_FOREIGN_SECURABLE",
    "CREATE_MANAGED_STORAGE",
    "BROWSE",
    "EXTERNAL_USE_LOCATION",
}
_PRIVILEGES: dict[SecurableKind, set[str]] = {
    "metastore": _ON_A_METASTORE,
    "catalog": _ON_A_SCHEMA | {"USE_CATALOG", "CREATE_SCHEMA", "BROWSE"},
    "schema": _ON_A_SCHEMA,
    "table": _COMMON | {"SELECT", "MODIFY"},
    "volume": _COMMON | {"READ_VOLUME", "WRITE_VOLUME"},
    "function": _COMMON | {"EXECUTE"},
    "model": _COMMON | {"EXECUTE", "CREATE_MODEL_VERSION"},
    "secret": _ON_A_SECRET,
    **dict.fromkeys(GATEWAY_KINDS, _COMMON | {"EXECUTE"}),
    "service_credential": {"ALL_PRIVILEGES", "MANAGE", "ACCESS", "CREATE_CONNECTION"},
    "external_metadata": {"ALL_PRIVILEGES", "MANAGE", "BROWSE", "MODIFY"},
    "share": {"SELECT"},
    "recipient": set(),
    "provider": set(),
    "storage_credential": _ON_STORAGE | {"CREATE_EXTERNAL_LOCATION"},
    "external_location": _ON_A_LOCATION,
    "connection": {"ALL_PRIVILEGES", "MANAGE", "USE_CONNECTION", "CREATE_FOREIGN_CATALOG"},
}


def securable(metastore: Metastore, securable_type: str, name: str) -> Securable:
    """Finds the object that a path of the Grants API names."""
    if securable_type.lower() == "credential":
        return metastore.find_credential(name)
    kind = _read_kind(securable_type)
    if kind == "function":
        with suppress(NotFound):  # The API calls a model a function too.
            return metastore.find("model", name)
    return metastore.find(kind, name)


def applicable(target: Securable) -> set[str]:
    """Gives the privileges that can be granted on the object."""
    return _ON_A_VIEW if target.is_view else _PRIVILEGES[target.kind]


def direct(target: Securable, principal: str | None = None) -> list[Json]:
    """Lists the grants on the object itself, for one principal or for all."""
    return [
        {"principal": name, "privileges": sorted(target.grants[name])} for name in _select(target.grants, principal)
    ]


def effective(metastore: Metastore, target: Securable, principal: str | None = None) -> list[Json]:
    """Lists the grants on the object and then those that it inherits, for one principal or for all."""
    held: dict[str, list[Json]] = {}
    for source in reversed(metastore.tree.grant_sources(target)):
        origin = {}
        if source is not target:
            source_name = metastore.tree.full_name(source)
            origin = {"inherited_from_type": source.kind.upper(), "inherited_from_name": source_name}
        for name, privileges in source.grants.items():
            for privilege in sorted(privileges & applicable(target)):
                held.setdefault(name, []).append({"privilege": privilege} | origin)
    return [{"principal": name, "privileges": held[name]} for name in _select(held, principal)]


def change(metastore: Metastore, target: Securable, changes: list[Json]) -> Securable:
    """Applies all the changes or none. Each names a `principal`, and privileges to `add` or to `remove`."""
    _require_right_to_grant(metastore, target)
    grants = dict(target.grants)
    for entry in changes:
        principal = _grantee(metastore, target, entry)
        added = _read_privileges(entry.get("add", ()))
        removed = _read_privileges(entry.get("remove", ()))
        inapplicable = (added | removed) - applicable(target)
        if inapplicable:
            raise InvalidParameter(
                f"Privilege {min(inapplicable)} is not applicable to this entity [{metastore.tree.full_name(target)}]."
            )
        if added & removed:
            raise InvalidParameter("Duplicate privileges to add and delete.")
        grants[principal] = (grants.get(principal, frozenset()) - removed) | added
    changed = replace(target, grants={principal: held for principal, held in grants.items() if held})
    metastore.tree.put(changed)
    return changed


def _require_right_to_grant(metastore: Metastore, target: Securable) -> None:
    if not applicable(target):
        raise NotServed(f"grants on a {target.kind}")
    if target.kind == "share" and not metastore.identity.acts_as(target.info["owner"]):
        metastore.access.require(metastore.root, "USE_SHARE", "SET_SHARE_PERMISSION")
    else:
        metastore.access.require_owner(target)


def _grantee(metastore: Metastore, target: Securable, change: Json) -> str:
    """A share is granted to recipients, and all else to the account's principals."""
    name = required(change, "principal", "changes.")
    if target.kind != "share":
        return metastore.identity.principal(name)
    recipient = metastore.find("recipient", name)
    if change.get("add"):
        metastore.access.require_owner(recipient)
    return recipient.name


def _read_kind(securable_type: str) -> SecurableKind:
    """A path may write the kind in any case, and with hyphens."""
    for kind in _PRIVILEGES:
        if kind == securable_type.lower().replace("-", "_"):
            return kind
    raise NotServed(f"grants on a {securable_type}")


def _read_privileges(names: Iterable[str]) -> set[str]:
    """`use schema` and `USE_SCHEMA` are one privilege."""
    return {name.upper().replace(" ", "_") for name in names}


def _select(principals: Iterable[str], wanted: str | None) -> list[str]:
    """Gives the principals in order, or only the wanted one. A user's name is stored in lower case."""
    if not wanted:
        return sorted(principals)
    return sorted(name for name in principals if name in (wanted, wanted.lower()))

"""Which privileges a principal holds on a securable."""

from contextlib import suppress

from fake_databricks.core.errors import InvalidParameter, NotFound, NotServed
from fake_databricks.core.json_objects import Json, required
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable

_COMMON = {"ALL_PRIVILEGES", "MANAGE", "APPLY_TAG"}
_SCHEMA = _COMMON | {
    *("USE_SCHEMA", "CREATE_TABLE", "CREATE_FUNCTION", "CREATE_VOLUME", "CREATE_MODEL", "CREATE_MATERIALIZED_VIEW"),
    *("SELECT", "MODIFY", "EXECUTE", "REFRESH", "READ_VOLUME", "WRITE_VOLUME", "EXTERNAL_USE_SCHEMA"),
}
_STORAGE = {"ALL_PRIVILEGES", "MANAGE", "CREATE_EXTERNAL_TABLE", "READ_FILES", "WRITE_FILES"}
_PRIVILEGES = {
    "metastore": {
        *("CREATE_CATALOG", "CREATE_CLEAN_ROOM", "CREATE_CONNECTION", "CREATE_EXTERNAL_LOCATION", "CREATE_PROVIDER"),
        *("CREATE_RECIPIENT", "CREATE_SHARE", "CREATE_SERVICE_CREDENTIAL", "CREATE_STORAGE_CREDENTIAL"),
        *("SET_SHARE_PERMISSION", "USE_MARKETPLACE_ASSETS", "USE_PROVIDER", "USE_RECIPIENT", "USE_SHARE"),
        "MANAGE_ALLOWLIST",
    },
    "catalog": _SCHEMA | {"USE_CATALOG", "CREATE_SCHEMA", "BROWSE"},
    "schema": _SCHEMA,
    "table": _COMMON | {"SELECT", "MODIFY"},
    "view": _COMMON | {"SELECT"},
    "volume": _COMMON | {"READ_VOLUME", "WRITE_VOLUME"},
    "function": _COMMON | {"EXECUTE"},
    "model": _COMMON | {"EXECUTE"},
    "storage_credential": _STORAGE | {"CREATE_EXTERNAL_LOCATION"},
    "external_location": _STORAGE
    | {"CREATE_EXTERNAL_VOLUME", "CREATE_MANAGED_STORAGE", "BROWSE", "EXTERNAL_USE_LOCATION"},
    "connection": {"ALL_PRIVILEGES", "MANAGE", "USE_CONNECTION", "CREATE_FOREIGN_CATALOG"},
}


def securable(metastore: Metastore, kind: str, name: str) -> Securable:
    if kind.lower() not in _PRIVILEGES.keys() - {"view"}:
        raise NotServed(f"grants on a {kind}")
    with suppress(NotFound):
        if kind.lower() == "function":  # Models are granted on as functions.
            return metastore.find("model", name)
    return metastore.find(kind.lower(), name)


def applicable(target: Securable) -> set[str]:
    return _PRIVILEGES["view" if target.is_view else target.kind]


def _is_asked(principal: str, asked: str | None) -> bool:
    return not asked or principal in (asked, asked.lower())


def direct(target: Securable, principal: str | None = None) -> list[Json]:
    return [
        {"principal": name, "privileges": sorted(held)}
        for name, held in sorted(target.grants.items())
        if _is_asked(name, principal)
    ]


def effective(target: Securable, principal: str | None = None) -> list[Json]:
    held: dict[str, list[Json]] = {}
    for source in reversed(target.lineage or [target]):
        origin = {"inherited_from_type": source.kind.upper(), "inherited_from_name": source.full_name}
        for name, privileges in source.grants.items():
            for privilege in sorted(privileges & applicable(target)):
                held.setdefault(name, []).append({"privilege": privilege} | ({} if source is target else origin))
    return [{"principal": name, "privileges": held[name]} for name in sorted(held) if _is_asked(name, principal)]


def change(metastore: Metastore, target: Securable, changes: list[Json]) -> None:
    """Applies all the changes or none."""
    metastore.access.require_owner(target)
    grants = dict(target.grants)
    for entry in changes:
        principal = metastore.identity.principal(required(entry, "principal", "changes."))
        add, remove = ({name.upper().replace(" ", "_") for name in entry.get(key, ())} for key in ("add", "remove"))
        for privilege in sorted((add | remove) - applicable(target)):
            raise InvalidParameter(f"Privilege {privilege} is not applicable to this entity [{target.full_name}].")
        if add & remove:
            raise InvalidParameter("Duplicate privileges to add and delete.")
        grants[principal] = (grants.get(principal, set()) - remove) | add
    target.grants = {principal: held for principal, held in grants.items() if held}

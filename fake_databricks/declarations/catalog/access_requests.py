"""This module declares where the requests for access to a securable would go. No request is ever sent."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Scope, Service
from fake_databricks.services.catalog import grants
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.workspace import Workspace

_MAX_OF_A_SORT = 5
_OUTPUT_ONLY = ("are_any_destinations_hidden", "destination_source_securable", "full_name", "securable_type")


def _find(metastore: Metastore, securable_type: str, full_name: str) -> Securable:
    securable_type = securable_type.lower().replace("-", "_").removeprefix("registered_")
    return grants.securable(metastore, securable_type, full_name)


def _destinations_of(call: Call[Workspace], securable: Securable) -> list[Json]:
    """Each workspace has its own."""
    return list(securable.attached("destinations").get(str(call.host.id), ()))


def _get(call: Call[Workspace], securable_type: str, full_name: str) -> Json:
    """An object with no destinations of its own has those of the nearest one around it."""
    metastore = call.host.metastore
    target = _find(metastore, securable_type, full_name)
    if target.kind != "metastore":
        metastore.access.require_visible(target)
    asked_for = {"type": securable_type.upper().replace("-", "_"), "full_name": full_name}
    candidates = reversed([metastore.root, *metastore.tree.lineage(target)])
    source = next((each for each in candidates if _destinations_of(call, each)), target)
    source_name = {"type": source.kind.upper(), "full_name": metastore.tree.full_name(source) or source.id}
    return without_empty(
        securable=asked_for,
        securable_type=asked_for["type"],
        full_name=full_name,
        destinations=_destinations_of(call, source),
        destination_source_securable=asked_for if source.id == target.id else source_name,
        are_any_destinations_hidden=False,
    )


def _replace(call: Call[Workspace], securable: Json, destinations: list[Json] | None = None) -> Json:
    metastore = call.host.metastore
    securable_type = required(securable, "type", "securable.")
    full_name = required(securable, "full_name", "securable.")
    target = _find(metastore, securable_type, full_name)
    metastore.access.require_owner(target)
    _check_destinations(destinations or [])
    by_workspace = target.attached("destinations") | {str(call.host.id): destinations or []}
    metastore.tree.put(target.with_attached("destinations", by_workspace))
    return _get(call, securable_type, full_name)


def _check_destinations(destinations: list[Json]) -> None:
    types = []
    for destination in destinations:
        if not destination.get("special_destination"):
            required(destination, "destination_id", "destinations.")
            types.append(required(destination, "destination_type", "destinations.").upper())
    if "URL" in types and len(destinations) > 1:
        raise InvalidParameter("A securable that has a URL destination can have no other.")
    emails = types.count("EMAIL")
    if max(emails, len(types) - emails) > _MAX_OF_A_SORT:
        raise InvalidParameter(f"A securable can have {_MAX_OF_A_SORT} emails and {_MAX_OF_A_SORT} other destinations.")


ACCESS_REQUESTS = Service(
    sdk="rfa",
    scope=Scope.METASTORE,
    no_effect={
        "update_mask": "The service does not read it, since an update always replaces the whole list.",
        **dict.fromkeys(_OUTPUT_ONLY, "The service sets it."),
    },
    functions={"get_access_request_destinations": _get, "update_access_request_destinations": _replace},
)

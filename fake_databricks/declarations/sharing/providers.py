"""This module declares the providers of shares. A provider's server is never called, so its shares are not known."""

import json

from fake_databricks.core.errors import InvalidParameter, MissingField
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.declarations.catalog.common import in_reply_fields, page_of_securables
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Scope, Service
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.workspace import Workspace

_TYPES_WITH_A_PROFILE = ("TOKEN", "OAUTH_CLIENT_CREDENTIALS")


def _read_profile(text: str) -> Json:
    """Gives the part of a profile file that is no secret."""
    try:
        profile = json.loads(text)
    except (ValueError, RecursionError):
        profile = None
    if not isinstance(profile, dict) or not isinstance(profile.get("endpoint"), str):
        raise InvalidParameter("recipient_profile_str must be a JSON object that has an endpoint.")
    version = profile.get("shareCredentialsVersion")
    endpoint = profile["endpoint"].encode(errors="replace").decode()
    return without_empty(endpoint=endpoint, share_credentials_version=version if version in (1, 2) else None)


def _create(
    call: Call[Workspace],
    name: str,
    authentication_type: str = "",
    comment: str | None = None,
    recipient_profile_str: str = "",
) -> Json:
    authentication_type = authentication_type.upper() or "TOKEN"
    if authentication_type in _TYPES_WITH_A_PROFILE and not recipient_profile_str:
        raise MissingField("recipient_profile_str")
    profile = _read_profile(recipient_profile_str) if recipient_profile_str else None
    info = without_empty(authentication_type=authentication_type, comment=comment, recipient_profile=profile)
    metastore = call.host.metastore
    return in_reply_fields(call, metastore.add(metastore.root, "provider", name, info))


def _get(call: Call[Workspace], name: str) -> Json:
    return in_reply_fields(call, call.host.metastore.find_visible("provider", name))


def _list(call: Call[Workspace], data_provider_global_metastore_id: str = "") -> object:
    def is_wanted(provider: Securable) -> bool:
        return data_provider_global_metastore_id in ("", provider.info.get("data_provider_global_metastore_id"))

    return page_of_securables(call, call.host.metastore.root, "provider", where=is_wanted)


def _update(call: Call[Workspace], name: str, recipient_profile_str: str = "", **changes: object) -> Json:
    metastore = call.host.metastore
    provider = metastore.find("provider", name)
    if recipient_profile_str:
        changes["recipient_profile"] = _read_profile(recipient_profile_str)
    return in_reply_fields(call, metastore.update(provider, changes, tuple(changes)))


def _delete(call: Call[Workspace], name: str) -> None:
    call.host.metastore.drop(call.host.metastore.find("provider", name))


PROVIDERS = Service(
    sdk="providers",
    scope=Scope.METASTORE,
    other_versions=("2.0",),
    optional=("authentication_type",),
    lists_all_by_default=True,
    functions={"create": _create, "get": _get, "list": _list, "update": _update, "delete": _delete},
)

"""This module declares the secrets that lie in a schema. They have nothing to do with secret scopes."""

from dataclasses import replace
from typing import Any

from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.core.rules import Rule, Subject, documented, rule
from fake_databricks.declarations.catalog.common import (
    in_reply_fields,
    masked_fields,
    page_of_securables,
    with_fields_of,
)
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Scope, Service
from fake_databricks.services.catalog.rules import subject_of
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.workspace import Workspace

_DESCRIBING_FIELDS = ("comment", "expire_time")
_MAX_VALUE_BYTES = 60 * 1024

CREATOR_OWNS = Rule(
    "catalog-secret-creator-owns",
    "A new secret in Unity Catalog is owned by its creator.",
    documented("SDK, catalog.Secret.owner"),
    "Leave `owner` out, and set it with an update afterwards.",
)


@rule("catalog-secret-size", documented("SDK, catalog.Secret.value"), "Keep a large value in a volume.")
def _value_fits(value: str) -> str | None:
    """The value of a secret in Unity Catalog has at most 60 KiB."""
    if len(value.encode(errors="replace")) > _MAX_VALUE_BYTES:
        return f"The secret's value is larger than {_MAX_VALUE_BYTES} bytes."
    return None


def _show(call: Call[Workspace], secret: Securable) -> Json:
    return in_reply_fields(call, secret) | {"effective_owner": secret.info["owner"]}


def _create(call: Call[Workspace], name: str, value: str, **fields: Any) -> Json:
    metastore = call.host.metastore
    info = pick(fields, *_DESCRIBING_FIELDS)
    schema = metastore.schema_of(fields)
    subject = Subject("secret", f"{metastore.tree.full_name(schema)}.{name}")
    call.judge.hold(subject, [_value_fits], value)
    if fields.get("owner"):
        info["owner"] = metastore.identity.principal(fields["owner"])
        if info["owner"] != call.caller:
            call.judge.broken(CREATOR_OWNS, "owner cannot be set when a secret is created.", subject)
    secret = metastore.add(schema, "secret", name, info).with_attached("value", {"text": value})
    metastore.tree.put(secret)
    call.host.journal.masker.hide(value)
    return _show(call, secret)


def _get(call: Call[Workspace], full_name: str, include_value: bool = False) -> Json:
    secret = call.host.metastore.find("secret", full_name)
    call.host.metastore.access.require_visible(secret, include_browse=False)
    if not include_value:
        return _show(call, secret)
    call.host.metastore.access.require(secret, "READ_SECRET")
    return _show(call, secret) | {"effective_value": secret.attached("value")["text"]}


def _list(call: Call[Workspace], catalog_name: str, schema_name: str) -> object:
    schema = call.host.metastore.find_visible("schema", f"{catalog_name}.{schema_name}")
    return page_of_securables(call, schema, "secret", _show)


def _update(call: Call[Workspace], full_name: str, update_mask: str, **fields: Any) -> Json:
    metastore = call.host.metastore
    secret = metastore.find("secret", full_name)
    changed = masked_fields(update_mask, fields, (*_DESCRIBING_FIELDS, "owner", "value"))
    if changed != ["value"]:
        metastore.access.require_owner(secret)
    # The provider names every field in its mask, and may send no owner or no value. Neither can be cleared.
    if "value" in changed and (fields.get("value") or changed == ["value"]):
        metastore.access.require(secret, "WRITE_SECRET")
        call.judge.hold(subject_of(metastore.tree, secret), [_value_fits], fields.get("value", ""))
        secret = secret.with_attached("value", {"text": required(fields, "value")})
        call.host.journal.masker.hide(fields["value"])
    if "owner" in changed and fields.get("owner"):
        secret = secret.with_info({"owner": metastore.identity.principal(fields["owner"])})
    info = with_fields_of(secret.info, fields, [field for field in changed if field in _DESCRIBING_FIELDS])
    return _show(call, metastore.change(replace(secret, info=info)))


def _delete(call: Call[Workspace], full_name: str) -> None:
    call.host.metastore.drop(call.host.metastore.find("secret", full_name))


SECRETS = Service(
    sdk="secrets_uc",
    scope=Scope.METASTORE,
    optional=("name", "catalog_name", "schema_name", "value"),
    functions={
        "create_secret": _create,
        "get_secret": _get,
        "list_secrets": _list,
        "update_secret": _update,
        "delete_secret": _delete,
    },
)

"""This module declares a user's preferences. We know none by name, so any can be set."""

import json

from fake_databricks.account import Account
from fake_databricks.core.errors import NotFound
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.declarations.settings.messages import sent_value, with_effective
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import NO_METHODS, Id, Resource, Scope


def _require_user(call: Call[Account]) -> None:
    user_id = call.arguments["user_id"]
    if call.host.identity.directory.with_id(user_id) is None:
        raise NotFound(f"User {user_id} does not exist.")


def _get(call: Call[Account]) -> Json:
    _require_user(call)
    return call.document


def _patch(call: Call[Account], **fields: object) -> Json:
    _require_user(call)
    preference = pick(fields, "user_id", "name") | with_effective(*sent_value(fields))
    if call.document_id in call.collection:
        return call.collection.replace(call.document_id, preference)
    return call.collection.create(preference)


def _list_metadata(call: Call[Account], user_id: str) -> list[Json]:
    _require_user(call)
    return [
        {"name": preference["name"], "type": json.dumps(pick(preference, "boolean_val", "string_val"))}
        for preference in call.collection.all(user_id)
    ]


USER_PREFERENCES = Resource(
    sdk="account.settings_v2",
    name="account.user_preferences",
    scope=Scope.ACCOUNT,
    title="User preference",
    inventory_kind="user preference",
    methods=NO_METHODS._replace(get="get_public_account_user_preference"),
    functions={
        "get_public_account_user_preference": _get,
        "patch_public_account_user_preference": _patch,
        "list_account_user_preferences_metadata": _list_metadata,
    },
    id=Id("name", "given", within=("user_id",)),
    is_in_inventory=False,
)

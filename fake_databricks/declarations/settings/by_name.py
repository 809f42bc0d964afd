"""This module declares version 2 of the settings API, which finds any setting by its name.

Databricks adds settings all the time and publishes no list. So a name that we do not know can be set, with any type.
"""

import json
from typing import Any

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.declarations.settings.messages import sent_value, with_effective
from fake_databricks.declarations.settings.values import SettingValues
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import NO_METHODS, Id, Resource, Scope


def _get(call: Call[Any]) -> Json:
    name = call.document_id
    values = SettingValues(call)
    field = values.known[name].v2_field if name in values.known else values.stored(name).get("field")
    value = values.value(name)
    if field is None or value is None:
        raise call.collection.missing(name)
    return {"name": name} | with_effective(field, value)


def _patch(call: Call[Any], **fields: object) -> Json:
    name = call.document_id
    values = SettingValues(call)
    field, value = sent_value(fields)
    if known := values.known.get(name):
        if known.v2_field is None:
            raise call.collection.missing(name)
        if field != known.v2_field:
            raise InvalidParameter(f"The setting {name} takes {known.v2_field}, and not {field}.")
    values.write(name, field, value)
    return _get(call)


def _list_metadata(call: Call[Any]) -> list[Json]:
    return [
        {"name": name, "type": json.dumps({setting.v2_field: setting.default or {"value": ""}})}
        for name, setting in sorted(SettingValues(call).known.items())
        if setting.v2_field
    ]


def _is_reset(setting: Json) -> bool:
    return "value" not in setting


WORKSPACE_SETTINGS = Resource(
    sdk="workspace_settings_v2",
    title="Setting",
    inventory_kind="workspace setting",
    methods=NO_METHODS._replace(get="get_public_workspace_setting"),
    functions={
        "get_public_workspace_setting": _get,
        "patch_public_workspace_setting": _patch,
        "list_workspace_settings_metadata": _list_metadata,
    },
    id=Id("name", "given"),
    admin_only="writes",
    is_removed=_is_reset,
    terraform={
        "databricks_aibi_dashboard_embedding_access_policy_setting": "aibi_dash_embed_ws_acc_policy",
        "databricks_aibi_dashboard_embedding_approved_domains_setting": "aibi_dash_embed_ws_apprvd_domains",
        "databricks_default_namespace_setting": "default_namespace_ws",
        "databricks_disable_legacy_access_setting": "disable_legacy_access",
        "databricks_disable_legacy_dbfs_setting": "disable_legacy_dbfs",
        "databricks_restrict_workspace_admins_setting": "restrict_workspace_admins",
    },
)
ACCOUNT_SETTINGS = Resource(
    sdk="account.settings_v2",
    scope=Scope.ACCOUNT,
    title="Setting",
    inventory_kind="account setting",
    methods=NO_METHODS._replace(get="get_public_account_setting"),
    functions={
        "get_public_account_setting": _get,
        "patch_public_account_setting": _patch,
        "list_account_settings_metadata": _list_metadata,
    },
    id=Id("name", "given"),
    is_removed=_is_reset,
    terraform={"databricks_disable_legacy_features_setting": "disable_legacy_features"},
)

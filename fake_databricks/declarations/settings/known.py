"""This module lists the settings that have calls of their own in the SDK, with their defaults."""

from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from fake_databricks.resources.declaration import Scope

_ON = {"value": True}
_OFF = {"value": False}


class KnownSetting(NamedTuple):
    """A known setting is one whose type and default we know."""

    name: str
    """Its name in the paths of both APIs."""
    sdk: str
    """The SDK's service for it, below `settings`."""
    field: str
    """The field that holds its value in that service's documents."""
    v2_field: str | None
    """The field that holds it in version 2 of the API, if that has a field of its type."""
    default: Json | None
    """Without a default, it does not exist until it is set."""
    needs_etag: bool = False
    """Once it has been written, an update that has no etag is refused. The other settings take one without."""


def _switch(name: str, sdk: str, default: Json, field: str = "boolean_val") -> KnownSetting:
    return KnownSetting(name, sdk, field, "boolean_val", default)


def _message(name: str, sdk: str, field: str, default: Json) -> KnownSetting:
    return KnownSetting(name, sdk, field, field, default)


EMBEDDING_POLICY = _message(
    "aibi_dash_embed_ws_acc_policy",
    "aibi_dashboard_embedding_access_policy",
    "aibi_dashboard_embedding_access_policy",
    {"access_policy_type": "ALLOW_APPROVED_DOMAINS"},
)
EMBEDDING_DOMAINS = _message(
    "aibi_dash_embed_ws_apprvd_domains",
    "aibi_dashboard_embedding_approved_domains",
    "aibi_dashboard_embedding_approved_domains",
    {},
)
COMPLIANCE_PROFILE = KnownSetting(
    "shield_csp_enablement_ws_db",
    "compliance_security_profile",
    "compliance_security_profile_workspace",
    None,
    {"is_enabled": False},
)
SECURITY_MONITORING = KnownSetting(
    "shield_esm_enablement_ws_db",
    "enhanced_security_monitoring",
    "enhanced_security_monitoring_workspace",
    None,
    {"is_enabled": False},
)
_OF_A_WORKSPACE = (
    EMBEDDING_POLICY,
    EMBEDDING_DOMAINS,
    COMPLIANCE_PROFILE,
    SECURITY_MONITORING,
    KnownSetting("default_namespace_ws", "default_namespace", "namespace", "string_val", None, needs_etag=True),
    KnownSetting("default_warehouse_id", "default_warehouse_id", "string_val", "string_val", {"value": ""}),
    _message(
        "restrict_workspace_admins", "restrict_workspace_admins", "restrict_workspace_admins", {"status": "ALLOW_ALL"}
    )._replace(needs_etag=True),
    _message(
        "automatic_cluster_update", "automatic_cluster_update", "automatic_cluster_update_workspace", {"enabled": False}
    ),
    _switch("disable_legacy_access", "disable_legacy_access", _OFF, field="disable_legacy_access"),
    _switch("disable_legacy_dbfs", "disable_legacy_dbfs", _OFF, field="disable_legacy_dbfs"),
    _switch("dashboard_email_subscriptions", "dashboard_email_subscriptions", _ON),
    _switch("enable-export-notebook", "enable_export_notebook", _ON),
    _switch("enable-notebook-table-clipboard", "enable_notebook_table_clipboard", _ON),
    _switch("enable-results-downloading", "enable_results_downloading", _ON),
    _switch("llm_proxy_partner_powered", "llm_proxy_partner_powered_workspace", _ON),
    _switch("sql_results_download", "sql_results_download", _ON),
)
_OF_AN_ACCOUNT = (
    KnownSetting(
        "shield_csp_enablement_ac", "csp_enablement_account", "csp_enablement_account", None, {"is_enforced": False}
    ),
    KnownSetting(
        "shield_esm_enablement_ac", "esm_enablement_account", "esm_enablement_account", None, {"is_enforced": False}
    ),
    _message("dcp_acct_enable", "personal_compute", "personal_compute", {"value": "ON"}),
    _switch("disable_legacy_features", "disable_legacy_features", _OFF, field="disable_legacy_features"),
    _switch("acct_ip_acl_enable", "enable_ip_access_lists", _OFF, field="acct_ip_acl_enable"),
    _switch("llm_proxy_partner_powered", "llm_proxy_partner_powered_account", _ON),
    _switch("llm_proxy_partner_powered_enforce", "llm_proxy_partner_powered_enforce", _OFF),
)
KNOWN_SETTINGS = {
    Scope.WORKSPACE: {setting.name: setting for setting in _OF_A_WORKSPACE},
    Scope.ACCOUNT: {setting.name: setting for setting in _OF_AN_ACCOUNT},
}

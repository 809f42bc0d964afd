"""This module says whether the object that an entry of `existing` identifies is there. It changes nothing."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from fake_databricks.core.documents import Field
from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.existing import documents, hosts, principals, securables, workspace_objects
from fake_databricks.iam.identity import ACL_FIELDS
from fake_databricks.services.compute import offerings

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace


def holds(workspace: "Workspace", service: str, entry: Json) -> bool:
    """Raises `SetupError` for an unknown service, and for an entry that identifies nothing."""
    Field({service: entry}, "existing").allow(*_LOOK_UPS)
    try:
        return _LOOK_UPS[service](workspace, Field(entry, f"existing.{service}"))
    except ApiError:  # It is missing, or what it would lie in is, or nothing can have such a name.
        return False


def _holds_path(workspace: "Workspace", entry: Field) -> bool:
    return workspace.files.exists(entry["path"].text())


def _holds_dbfs_path(workspace: "Workspace", entry: Field) -> bool:
    return workspace.dbfs.get(entry["path"].text()) is not None


def _holds_secret(workspace: "Workspace", entry: Field) -> bool:
    scope = workspace.secrets.scope_named((entry["name"] or entry["scope"]).text())
    if scope is None:
        return False
    if entry["key"] and not workspace.secrets.holds(scope.name, entry["key"].text()):
        return False
    return not entry["principal"] or workspace.identity.as_stored(entry["principal"].text()) in scope.acls


def _holds_destination(workspace: "Workspace", entry: Field) -> bool:
    notifications = workspace.notifications
    if entry["display_name"] and not entry["id"]:
        names = (notifications.show(each).get("display_name") for each in notifications.ids())
        return entry["display_name"].text() in names
    return notifications.holds(entry["id"].text())


def _holds_job(workspace: "Workspace", entry: Field) -> bool:
    if entry["settings"]["name"] and not entry["job_id"]:
        name = entry["settings"]["name"].text()
        return any(job.settings["name"] == name for job in workspace.jobs.named(name))
    return workspace.jobs.get(entry["job_id"].integer()) is not None


def _holds_permissions(workspace: "Workspace", entry: Field) -> bool:
    shown = workspace.permissions.show(*workspace_objects.object_named_by(workspace, entry))
    held = [holder | level for holder in shown["access_control_list"] for level in holder["all_permissions"]]
    fields = (*ACL_FIELDS.values(), "permission_level")
    levels = [pick(each, *fields) for each in held]
    return all(pick(each, *fields) in levels for each in workspace_objects.levels_in(entry))


def _holds_rules(workspace: "Workspace", entry: Field) -> bool:
    rule_set = workspace.account.rule_sets.get(workspace.account.identity, entry["name"].text())
    held = {(rule["role"], principal) for rule in rule_set.get("grant_rules", ()) for principal in rule["principals"]}
    return all(
        (rule["role"].text(), principal) in held
        for rule in entry["grant_rules"]
        for principal in rule["principals"].texts()
    )


def _holds_node_type(workspace: "Workspace", entry: Field) -> bool:
    return entry["node_type_id"].text() in (each["node_type_id"] for each in offerings.node_types(workspace.settings))


def _holds_runtime(workspace: "Workspace", entry: Field) -> bool:
    return entry["key"].text() in (each["key"] for each in offerings.spark_versions(workspace.settings))


_LOOK_UPS: dict[str, Callable[["Workspace", Field], bool]] = {
    **{service: partial(principals.holds, kind) for service, kind in principals.SERVICES.items()},
    **{f"account.{name}": partial(principals.account_holds, kind) for name, kind in principals.SERVICES.items()},
    **{service: partial(documents.holds, name) for service, name in documents.RESOURCES.items()},
    **{service: partial(securables.holds, service) for service in securables.KINDS},
    "account.workspaces": lambda workspace, entry: hosts.find_workspace(workspace, entry) is not None,
    "account.metastores": hosts.holds_metastore,
    "account.access_control": _holds_rules,
    "data_sources": documents.holds_data_source,
    "workspace": _holds_path,
    "dbfs": _holds_dbfs_path,
    "files": securables.holds_volume_file,
    "tag_policies": lambda workspace, entry: workspace.metastore.tag_policies.governs(entry["tag_key"].text()),
    "grants": securables.holds_grants,
    "secrets": _holds_secret,
    "notification_destinations": _holds_destination,
    "jobs": _holds_job,
    "permissions": _holds_permissions,
    "node_types": _holds_node_type,
    "spark_versions": _holds_runtime,
}

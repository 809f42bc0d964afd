"""This module loads an account's existing workspaces and metastores."""

from typing import TYPE_CHECKING

from fake_databricks.core.documents import Field
from fake_databricks.core.typed_entries import refuse_misspelt_keys
from fake_databricks.services.catalog.metastore import Metastore

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace


def add_workspace(workspace: "Workspace", entry: Field) -> None:
    """An entry may also name a workspace that is there, such as the first, for the sake of its own `existing`."""
    refuse_misspelt_keys(entry, ("workspace_id", "workspace_name", "existing"))
    account = workspace.account
    name = entry["workspace_name"].text("")
    if found := find_workspace(workspace, entry):
        if name and name != found.name:
            entry["workspace_name"].fail(f"the workspace {found.id} is named '{found.name}'")
        return
    if namesake := account.workspace_named(name):
        entry["workspace_id"].fail(f"the workspace '{name}' has the id {namesake.id}")
    workspace_id = entry["workspace_id"].integer(least=1) if entry["workspace_id"] else None
    account.add_existing_workspace(name or f"workspace-{workspace_id}", workspace_id)


def find_workspace(workspace: "Workspace", entry: Field) -> "Workspace | None":
    if entry["workspace_name"].text("") and not entry["workspace_id"]:
        return workspace.account.workspace_named(entry["workspace_name"].text())
    return workspace.account.workspaces.get(entry["workspace_id"].integer(least=1))


def add_metastore(workspace: "Workspace", entry: Field) -> None:
    refuse_misspelt_keys(entry, ("metastore_id", "name", "region", "workspace_ids"))
    account = workspace.account
    metastore = next(iter(_metastores_meant(workspace, entry)), None) or _create_metastore(workspace, entry)
    for listed in entry["workspace_ids"]:
        workspace_id = listed.integer(least=1)
        if workspace_id not in account.workspaces:
            listed.fail(f"no workspace has the id {workspace_id}; list it under `account.workspaces`")
        if workspace_id not in account.metastores.workspace_ids(metastore.root.id):
            account.assign_existing_metastore(workspace_id, metastore.root.id)


def holds_metastore(workspace: "Workspace", entry: Field) -> bool:
    workspace_ids = {listed.integer(least=1) for listed in entry["workspace_ids"]}
    return any(
        workspace_ids.issubset(workspace.account.metastores.workspace_ids(metastore.root.id))
        for metastore in _metastores_meant(workspace, entry)
    )


def _metastores_meant(workspace: "Workspace", entry: Field) -> list[Metastore]:
    metastores = workspace.account.metastores
    if metastore_id := entry["metastore_id"].text(""):
        return [metastores.get(metastore_id).metastore] if metastore_id in metastores else []
    if name := entry["name"].text(""):
        return _metastores_named(workspace, name)
    if region := entry["region"].text(""):
        return [hosted.metastore for hosted in metastores if hosted.metastore.summary()["region"] == region]
    entry["metastore_id"].fail("is required")


def _metastores_named(workspace: "Workspace", name: str) -> list[Metastore]:
    metastores = (hosted.metastore for hosted in workspace.account.metastores)
    return [metastore for metastore in metastores if metastore.root.name.lower() == name.lower()]


def _create_metastore(workspace: "Workspace", entry: Field) -> Metastore:
    metastore_id = entry["metastore_id"].text("")
    region = entry["region"].text("")
    name = entry["name"].text("") or f"metastore-{metastore_id or region}"
    if namesakes := _metastores_named(workspace, name):
        entry["metastore_id"].fail(f"the metastore '{name}' has the id {namesakes[0].root.id}")
    return workspace.account.metastores.create_existing(name, {"region": region} if region else {}, metastore_id)

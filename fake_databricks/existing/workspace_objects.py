"""This module loads existing notebooks, files, secrets, destinations, jobs and permissions."""

import posixpath
from dataclasses import replace
from typing import TYPE_CHECKING

from fake_databricks.core.documents import Field
from fake_databricks.core.json_objects import Json
from fake_databricks.core.names import path_parts
from fake_databricks.core.operations import find_operation
from fake_databricks.core.typed_entries import document_of, refuse_misspelt_keys
from fake_databricks.existing.entries import as_creator, make_folders
from fake_databricks.iam.identity import ADMINS
from fake_databricks.services.compute import offerings
from fake_databricks.services.files.links import Link
from fake_databricks.services.files.notebooks import COMMENT_MARKS

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace

_TREE_TYPES = {"NOTEBOOK": "notebooks", "FILE": "files", "DIRECTORY": "directories", "REPO": "repos"}
"""The Permissions API's name for each type."""
_EXPERIMENT = "MLFLOW_EXPERIMENT"
OBJECT_TYPES = (*_TREE_TYPES, "DASHBOARD", "LIBRARY", _EXPERIMENT)
_SECRET_STAND_IN = "(the value of an existing secret)"
_KEY_VAULT = "AZURE_KEYVAULT"
_NO_ADDRESSES: Json = {"email": {"addresses": []}}
_ONE_TASK_IN_GIT: Json = {
    "git_source": {"git_url": "https://git.invalid/unknown", "git_provider": "gitHub", "git_branch": "main"},
    "tasks": [{"task_key": "main", "notebook_task": {"notebook_path": "main", "source": "GIT"}}],
}


def add_to_tree(workspace: "Workspace", entry: Field) -> None:
    """A notebook or a file is empty."""
    refuse_misspelt_keys(entry, ("object_type", "object_id", "language"))
    path = entry["path"].text()
    object_type = entry["object_type"].choice(OBJECT_TYPES, _usual_type_of(entry))
    if object_type in ("DIRECTORY", "REPO"):
        make_folders(workspace, path)
    else:
        make_folders(workspace, posixpath.dirname(path) or path)
        if object_type == "NOTEBOOK":
            language = entry["language"].choice(COMMENT_MARKS, "PYTHON")
            workspace.files.put(path, b"", "SOURCE", language, overwrite=False)
        elif object_type == _EXPERIMENT and entry["object_id"].text("") in workspace.services["experiments"]:
            workspace.files.link(path, Link("experiments", entry["object_id"].text(), _EXPERIMENT))
        else:
            workspace.files.put(path, b"", "RAW", None, overwrite=False)
    if entry["object_id"]:
        workspace.files.renumber(path, entry["object_id"].integer(least=1))


def _usual_type_of(entry: Field) -> str:
    path = entry["path"].text()
    if path.endswith("/") or path_parts(path)[:-1] == ("Users",):
        return "DIRECTORY"
    _, extension = posixpath.splitext(path)
    return "FILE" if extension and not entry["language"] else "NOTEBOOK"


def add_to_dbfs(workspace: "Workspace", entry: Field) -> None:
    workspace.dbfs.put(entry["path"].text(), None if entry["is_dir"].flag() else b"")


def add_secret(workspace: "Workspace", entry: Field) -> None:
    """An entry is a scope, by its `name`, a secret, by its `scope` and `key`, or an ACL's entry, as in `put_acl`."""
    for value in (entry["string_value"], entry["bytes_value"], entry["value"]):
        if value:
            value.fail("must be left out: a workspace file holds no secret's value")
    scope = (entry["name"] or entry["scope"]).text()
    if not workspace.secrets.scope_named(scope):
        workspace.secrets.create_scope({"scope": scope} | _backend_of(entry))
    if entry["key"]:
        workspace.secrets.put({"scope": scope, "key": entry["key"].text(), "string_value": _SECRET_STAND_IN})
    if entry["principal"]:
        acl = {"principal": entry["principal"].text(), "permission": entry["permission"].text()}
        workspace.secrets.put_acl({"scope": scope} | acl)


def _backend_of(scope: Field) -> Json:
    """A scope that a Key Vault backs may have any secret."""
    if scope["backend_type"].text("") != _KEY_VAULT:
        return {}
    metadata = {name: scope["keyvault_metadata"][name].text("unknown") for name in ("resource_id", "dns_name")}
    return {"scope_backend_type": _KEY_VAULT, "backend_azure_keyvault": metadata}


def add_destination(workspace: "Workspace", entry: Field) -> None:
    """The API never gives a destination's address back, so an existing one has none, and nothing is sent to it."""
    if entry["display_name"] and not entry["id"]:
        destination_id = workspace.ids.uuid("existing destination", entry["display_name"].text())
    else:
        destination_id = entry["id"].text()
    destination = {"display_name": entry["display_name"].text(destination_id), "config": _NO_ADDRESSES}
    workspace.notifications.adopt(destination_id, destination)


def add_offering(service: str, id_field: str, workspace: "Workspace", entry: Field) -> None:
    """Compute reads node types and runtimes from the settings, which have those of the file's outermost `existing`."""
    offering_id = entry[id_field].text()
    if not offering_id:
        entry[id_field].fail("must not be empty")
    offering = offerings.typed(service, entry)
    if entry not in workspace.account.settings.existing.get(service, ()):
        workspace.add_offering(service, offering_id, offering)


def add_job(workspace: "Workspace", entry: Field) -> None:
    """A job that is listed without its tasks gets one, so that another job can run it."""
    refuse_misspelt_keys(entry, ("job_id", "settings"))
    for misplaced in (entry["name"], entry["tasks"]):
        if misplaced:
            misplaced.fail("belongs under `settings`")
    settings = {name: field.value for name, field in entry["settings"].items()}
    if not any(name == "tasks" or name.endswith("_task") for name in settings):
        settings = _ONE_TASK_IN_GIT | settings
    # A job with no `run_as` runs as its owner.
    owner = entry["run_as_user_name"].text("")
    if "run_as" not in settings and workspace.identity.exists(owner):
        settings["access_control_list"] = [{"user_name": owner, "permission_level": "IS_OWNER"}]
    with as_creator(workspace, entry["creator_user_name"].text("")):
        workspace.jobs.preload(replace(entry, value={"job_id": entry["job_id"].value, "settings": settings}))


def add_permissions(workspace: "Workspace", entry: Field) -> None:
    """An inherited level counts as the object's own, since the file need not list the folder that it comes from."""
    type_name, object_id = object_named_by(workspace, entry)
    acl = workspace.permissions.read(type_name, levels_in(entry), object_id)
    workspace.permissions.change(type_name, object_id, acl, merge=True)


def levels_in(entry: Field) -> list[Json]:
    """Gives each level of an entry of `permissions` with its holder, as a request to set it would."""
    requests = []
    for holder in document_of(entry, find_operation("permissions.get")).get("access_control_list", ()):
        levels = holder.get("all_permissions", [holder])
        is_admins = holder.get("group_name") == ADMINS
        requests += [holder | level for level in levels if not (is_admins and level.get("inherited"))]
    return requests


def object_named_by(workspace: "Workspace", entry: Field) -> tuple[str, str]:
    """`object_id` is as the API gives it, such as `/jobs/7`. A notebook or a folder is named by `path`."""
    if entry["path"] and not entry["object_id"]:
        status = workspace.files.status(entry["path"].text())
        return _TREE_TYPES.get(status["object_type"], "files"), str(status["object_id"])
    type_name, _, object_id = entry["object_id"].text().strip("/").rpartition("/")
    if not type_name:
        entry["object_id"].fail("must be a type and an id, such as /jobs/7")
    return type_name, object_id

"""This module has what the loaders of all services need for one entry of `existing`."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from fake_databricks.core.names import path_parts

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace


def as_creator(workspace: "Workspace", name: object) -> AbstractContextManager[object]:
    """An object belongs to its creator, if the workspace has that principal, and otherwise to the admin."""
    principal = workspace.identity.directory.named(str(name or ""))
    if principal is None or principal.kind == "Groups":
        return nullcontext()
    return workspace.identity.acting_as(workspace.identity.directory.name_of(principal))


def make_folders(workspace: "Workspace", path: str) -> None:
    """A home folder may be there though the file does not list its user."""
    match path_parts(path):
        case ("Users", name, *_):
            workspace.files.add_home(name)
    workspace.files.mkdirs(path)

"""This module holds what the legacy SQL objects share: their users, their folders and their numbered pages."""

from collections.abc import Callable

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.workspace import Workspace

_FOLDER_PREFIX = "folders/"
_DEFAULT_PAGE_SIZE = 25
_MAX_PAGE_SIZE = 250


def user_named(workspace: Workspace, name: str) -> Json:
    user = workspace.identity.directory.document_named(name) or {}
    return without_empty(id=int(user["id"]) if user else None, name=user.get("displayName"), email=name)


def path_of_parent(workspace: Workspace, parent: str) -> str:
    """This API names a folder as `folders/<id>`."""
    if not parent.startswith(_FOLDER_PREFIX):
        raise InvalidParameter(f"parent must have the form {_FOLDER_PREFIX}<id>.")
    return workspace.files.path_of("DIRECTORY", parent.removeprefix(_FOLDER_PREFIX))


def parent_at(workspace: Workspace, path: str) -> str | None:
    if not workspace.files.exists(path or "/"):
        return None
    return f"{_FOLDER_PREFIX}{workspace.files.find(path or '/').object_id}"


def numbered_page(documents: list[Json], show: Callable[[Json], Json], number: int, size: int) -> Json:
    if number < 1:
        raise InvalidParameter("page must be at least 1.")
    size = page_size({"page_size": size}, "page_size", _DEFAULT_PAGE_SIZE, _MAX_PAGE_SIZE)
    results = [show(document) for document in documents[(number - 1) * size : number * size]]
    return {"count": len(documents), "page": number, "page_size": size, "results": results}

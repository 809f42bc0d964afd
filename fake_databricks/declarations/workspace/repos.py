"""This module declares Git folders, which the API calls repos. Nothing is ever cloned."""

import posixpath

from fake_databricks.core.errors import AlreadyExists, InvalidParameter
from fake_databricks.core.json_objects import Json, required
from fake_databricks.iam.permissions import FILE_PERMISSION_LEVELS
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, PermissionType, Resource
from fake_databricks.workspace import Workspace


def _with_default_path(call: Call[Workspace], repo: Json) -> Json:
    repo_name = required(repo, "url").rpartition("/")[2].removesuffix(".git")
    return {"path": f"/Repos/{call.caller}/{repo_name}"} | repo


def _has_a_clean_path(repo: Json) -> None:
    path = repo["path"]
    if not path.startswith("/") or posixpath.normpath(path) != path:
        raise InvalidParameter(f"Path ({path}) is not a clean, absolute path.")


REPOS = Resource(
    sdk="repos",
    title="Repo",
    inventory_kind="repo",
    answers_in_full=True,
    id=Id("id", "number", seed="Repo"),
    name_field="path",
    has_unique_names=True,
    duplicate_error=AlreadyExists,
    required=("path", "url", "provider"),
    also_kept=("tag", "git_credential_id"),
    no_effect={"dangerously_force_discard_all": "A repo has no uncommitted changes here."},
    set_on_create=lambda revision: {"branch": "main", "head_commit_id": f"{int(revision.document_id):040x}"},
    changeable=("branch",),
    prepare=_with_default_path,
    rules=(_has_a_clean_path,),
    filters={"path_prefix": lambda repo, prefix: repo["path"].startswith(prefix)},
    permissions=PermissionType("repos", "repo", FILE_PERMISSION_LEVELS),
    lists_all_by_default=True,
    terraform={"databricks_repo": "{id}"},
    example=Example({"url": "https://example.com/etl.git", "provider": "gitHub"}, change={"branch": "next"}),
)

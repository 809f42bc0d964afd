"""This module declares Git folders, which the API calls repos. Nothing is ever cloned."""

import posixpath
from contextlib import suppress

from fake_databricks.core.errors import AlreadyExists, ApiError, InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.declarations.workspace.git_credentials import check_git_provider, owned_credential
from fake_databricks.iam.permissions import FILE_PERMISSION_LEVELS
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, PermissionType, Resource
from fake_databricks.services.files.links import Link
from fake_databricks.workspace import Workspace


def _create(call: Call[Workspace], url: str, git_credential_id: int = 0) -> Json:
    repo_name = url.rpartition("/")[2].removesuffix(".git")
    repo = {"path": f"/Repos/{call.caller}/{repo_name}"} | standard.new_document(call)
    if call.services.state.is_migrating:
        return call.shown(standard.add(call, repo))

    path = call.collection.check(repo)["path"]
    if git_credential_id:
        owned_credential(call.host, git_credential_id)
    repo_id = standard.add(call, repo)
    files = call.host.files
    # A repo has no folder if its path is taken, or lies in the home of a user whom the fake does not know.
    with suppress(ApiError):
        files.mkdirs(posixpath.dirname(path))
    if files.can_link(path, "repos", repo_id):
        files.link(path, Link("repos", repo_id, "REPO"), is_folder=True, object_id=int(repo_id))
    return call.shown(repo_id)


def _update(
    call: Call[Workspace],
    branch: str = "",
    tag: str = "",
    sparse_checkout: Json | None = None,
    git_credential_id: int = 0,
) -> Json:
    """A tag leaves the repo on no branch. The provider sends an empty tag when one is no longer configured."""
    if call.services.state.is_migrating:
        return standard.update(call)
    call.collection.get(call.document_id)  # This raises if there is no such repo.
    if branch and tag:
        raise InvalidParameter("Only one of branch and tag may be specified.")
    if git_credential_id:
        owned_credential(call.host, git_credential_id)

    if branch or tag:
        call.collection.set_fields(call.document_id, branch=branch or None, tag=tag or None)
    if sparse_checkout is not None:
        call.collection.set_fields(call.document_id, sparse_checkout=sparse_checkout)
    return call.shown(call.document_id)


def _has_a_git_remote(repo: Json) -> None:
    check_git_provider(repo["provider"])
    if not repo["url"].lower().startswith(("https://", "http://")):
        raise InvalidParameter("url must be an HTTPS URL. SSH is not supported.")


def _lies_below(repo: Json, prefix: str) -> bool:
    """Any path may be written with `/Workspace` before it."""
    path: str = repo["path"]
    return path.startswith(prefix) or f"/Workspace{path.removeprefix('/Workspace')}".startswith(prefix)


def _has_a_clean_path(repo: Json) -> None:
    path = repo["path"]
    if not path.startswith("/") or posixpath.normpath(path) != path:
        raise InvalidParameter(f"Path ({path}) is not a clean, absolute path.")


REPOS = Resource(
    sdk="repos",
    title="Repo",
    inventory_kind="repo",
    functions={"create": _create, "update": _update},
    answers_in_full=True,
    id=Id("id", "number", seed="Repo"),
    name_field="path",
    has_unique_names=True,
    duplicate_error=AlreadyExists,
    required=("path", "url", "provider"),
    also_kept=("tag",),
    no_effect={"dangerously_force_discard_all": "A repo has no uncommitted changes here."},
    set_on_create=lambda revision: {"branch": "main", "head_commit_id": f"{int(revision.document_id):040x}"},
    changeable=("branch",),
    rules=(_has_a_clean_path, _has_a_git_remote),
    filters={"path_prefix": _lies_below},
    permissions=PermissionType("repos", "repo", FILE_PERMISSION_LEVELS),
    terraform={"databricks_repo": "{id}"},
    example=Example({"url": "https://example.com/etl.git", "provider": "gitHub"}, change={"branch": "next"}),
)

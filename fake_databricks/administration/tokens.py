"""This module lets a workspace's admins manage everybody's personal tokens, and make one for a service principal."""

from fake_databricks.core.errors import NotFound, NotServed, PermissionDenied
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.iam.credentials import TokenDetails
from fake_databricks.iam.identity import ACL_FIELDS, ADMINS
from fake_databricks.workspace import Workspace

ALL_APIS = ["all-apis"]


def create_on_behalf(workspace: Workspace, request: Json, *, in_real_time: bool) -> Json:
    _require_admin(workspace)
    application_id = required(request, "application_id")
    if workspace.identity.acl_field_of(application_id) != "service_principal_name":
        raise NotFound(f"Service principal with application ID {application_id} does not exist.")
    if (request.get("scopes") or ALL_APIS) != ALL_APIS:
        raise NotServed("a token on behalf of a service principal with scopes")
    if not _may_use_tokens(workspace, application_id):
        raise PermissionDenied("User does not have permission to use tokens")
    created = workspace.credentials.create(
        application_id, request, in_real_time=in_real_time, creator=workspace.identity.caller
    )
    return created | {"token_info": get(workspace, created["token_info"]["token_id"], in_real_time=in_real_time)}


def listing(workspace: Workspace, request: Json, *, in_real_time: bool) -> list[Json]:
    _require_admin(workspace)
    tokens = [_describe(workspace, each) for each in workspace.credentials.all(in_real_time=in_real_time)]
    if creator_id := request.get("created_by_id"):
        tokens = [token for token in tokens if token.get("created_by_id") == creator_id]
    if creator := request.get("created_by_username"):
        tokens = [token for token in tokens if token["created_by_username"].lower() == creator.lower()]
    return tokens


def get(workspace: Workspace, token_id: str, *, in_real_time: bool) -> Json:
    return _describe(workspace, _find(workspace, token_id, in_real_time=in_real_time))


def revoke(workspace: Workspace, token_id: str) -> None:
    workspace.credentials.revoke(_find(workspace, token_id, in_real_time=False).owner, token_id)


def _find(workspace: Workspace, token_id: str, *, in_real_time: bool) -> TokenDetails:
    _require_admin(workspace)
    for token in workspace.credentials.all(in_real_time=in_real_time):
        if token.info["token_id"] == token_id:
            return token
    raise NotFound(f"Token {token_id} does not exist.")


def _describe(workspace: Workspace, token: TokenDetails) -> Json:
    return token.info | without_empty(
        created_by_id=_number_of(workspace, token.creator),
        created_by_username=token.creator,
        owner_id=_number_of(workspace, token.owner),
        workspace_id=workspace.id,
    )


def _number_of(workspace: Workspace, name: str) -> int | None:
    principal = workspace.account.identity.directory.named(name)
    return int(principal.id) if principal else None


def _may_use_tokens(workspace: Workspace, name: str) -> bool:
    """Until somebody is given a permission on tokens, we cannot know who has one on the real workspace."""
    entries = workspace.permissions.show("authorization", "tokens")["access_control_list"]
    holders = {entry[field] for entry in entries for field in ACL_FIELDS.values() if field in entry}
    with workspace.identity.acting_as(name):
        return holders <= {ADMINS} or any(workspace.identity.acts_as(holder) for holder in holders)


def _require_admin(workspace: Workspace) -> None:
    if not workspace.identity.is_admin:
        raise PermissionDenied("Only admins can manage the tokens of others.")

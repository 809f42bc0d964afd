"""This module declares the members of the account's groups, as the identity API shows them."""

from typing import Any

from fake_databricks.core.errors import AlreadyExists, NotFound
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.declarations.identity import levels
from fake_databricks.declarations.identity.levels import IdentityRoute
from fake_databricks.resources.call import Call

_ALL = "/groups/{group_id}/direct-members"
_ONE = _ALL + "/{principal_id}"


def _member_ids(call: Call[Any]) -> list[str]:
    group = levels.find_principal(call, call.arguments["group_id"])
    if group.kind != "Groups":
        raise NotFound(f"Group {group.id} does not exist.")
    return sorted(call.host.account.identity.directory.member_ids(group.id))


def _shown(call: Call[Any], member_id: str) -> Json:
    group_id = call.arguments["group_id"]
    member = levels.find_principal(call, member_id)
    document = levels.document_of(call, member)
    parent = levels.resource_name(call, f"groups/{group_id}")
    return without_empty(
        name=f"{parent}/direct-members/{member_id}",
        parent=parent,
        group_id=int(group_id),
        principal_id=int(member_id),
        principal_type=levels.PRINCIPAL_TYPES[member.kind],
        display_name=document.get("displayName"),
        external_id=document.get("externalId"),
        membership_source="INTERNAL",
    )


def _set_members(call: Call[Any], member_ids: list[str]) -> None:
    group = levels.find_principal(call, call.arguments["group_id"])
    document = levels.document_of(call, group) | {"members": [{"value": member_id} for member_id in member_ids]}
    with levels.account_scim(call) as scim:
        scim.save("Groups", document, group.id)


def _present_member_id(call: Call[Any]) -> str:
    member_id = str(call.arguments["principal_id"])
    if member_id not in _member_ids(call):
        raise NotFound(f"Principal {member_id} is not a direct member of group {call.arguments['group_id']}.")
    return member_id


def _create(call: Call[Any], principal_id: int) -> Json:
    member_ids = _member_ids(call)
    member = levels.find_principal(call, principal_id)
    if member.id in member_ids:
        message = f"Principal {member.id} is a member of group {call.arguments['group_id']} already."
        raise AlreadyExists(message, status=409)
    _set_members(call, [*member_ids, member.id])
    return _shown(call, member.id)


def _get(call: Call[Any]) -> Json:
    return _shown(call, _present_member_id(call))


def _list(call: Call[Any]) -> Json | list[Json]:
    return call.page(_member_ids(call), str, lambda member_id: _shown(call, member_id))


def _delete(call: Call[Any]) -> None:
    leaver_id = _present_member_id(call)
    _set_members(call, [member_id for member_id in _member_ids(call) if member_id != leaver_id])


def _list_parent_groups(call: Call[Any]) -> Json | list[Json]:
    principal = levels.find_principal(call, call.arguments["principal_id"])
    directory = call.host.account.identity.directory

    def shown(group_id: str) -> Json:
        return without_empty(
            name=levels.resource_name(call, f"principals/{principal.id}/transitive-parent-groups/{group_id}"),
            account_id=levels.account_id_of(call),
            group_id=group_id,
            external_id=directory.documents["Groups"][group_id].get("externalId"),
        )

    def holds_it(group_id: str) -> bool:
        return group_id != principal.id and principal.id in directory.ids_within(group_id)

    return call.page(directory.sorted_ids["Groups"], str, shown, holds_it, list_key="transitive_parent_groups")


MEMBERSHIPS = levels.at_both_levels(
    "memberships",
    {
        "create_direct_group_member": IdentityRoute(_ALL, _create),
        "list_direct_group_members": IdentityRoute(_ALL, _list),
        "get_direct_group_member": IdentityRoute(_ONE, _get),
        "delete_direct_group_member": IdentityRoute(_ONE, _delete),
        "list_transitive_parent_groups": IdentityRoute(
            "/principals/{principal_id}/transitive-parent-groups", _list_parent_groups
        ),
    },
    ignored=("display_name", "external_id"),
)

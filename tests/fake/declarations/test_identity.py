"""These tests cover version 2 of the identity API, which shows the same principals as SCIM."""

import pytest
from databricks.sdk.common.types.fieldmask import FieldMask
from databricks.sdk.errors import InvalidParameterValue, NotFound, PermissionDenied, ResourceAlreadyExists
from databricks.sdk.service import iamv2

PARENT = "accounts/mine"
ACCESS = iamv2.Entitlement.WORKSPACE_ACCESS
ADMIN = iamv2.Entitlement.WORKSPACE_ADMIN


@pytest.fixture
def account(fake_workspace):
    return fake_workspace.account_client()


def new_user(username="ada@example.com"):
    full_name = iamv2.UserFullName(given_name="Ada", family_name="Byron")
    return iamv2.User(username=username, full_name=full_name, account_user_status=iamv2.State.ACTIVE)


def join(account, group, principal_id):
    return account.iam_v2.create_direct_group_member(group.name, iamv2.DirectGroupMember(int(principal_id)))


def test_a_user_is_the_same_in_scim_and_through_a_workspace(account, client):
    user = account.iam_v2.create_user(PARENT, new_user())
    assert user.name == f"{PARENT}/users/{user.user_id}"
    assert account.users.get(user.user_id).display_name == "Ada Byron"
    assert client.workspace_iam_v2.get_user_proxy(f"users/{user.user_id}").username == user.username
    with pytest.raises(ResourceAlreadyExists):
        client.workspace_iam_v2.create_user_proxy(new_user())

    account.users.delete(user.user_id)
    with pytest.raises(NotFound):
        account.iam_v2.get_user(user.name)


def test_an_update_changes_only_what_its_mask_names(account):
    user = account.iam_v2.create_user(PARENT, new_user())
    user.full_name.family_name = "Lovelace"
    user.account_user_status = iamv2.State.INACTIVE
    changed = account.iam_v2.update_user(user.name, user, "account_user_status")
    assert (changed.full_name.family_name, account.users.get(user.user_id).active) == ("Byron", False)
    with pytest.raises(InvalidParameterValue, match="username"):
        account.iam_v2.update_user(user.name, user, "username")

    [me] = account.iam_v2.list_users(PARENT, filter='username eq "admin@example.com"')
    with pytest.raises(InvalidParameterValue, match="yourself"):
        account.iam_v2.update_user(me.name, user, "account_user_status")


def test_a_listing_has_pages_and_a_filter(account):
    for name in ("one", "two", "Data and Analytics"):
        account.iam_v2.create_group(PARENT, iamv2.Group(group_name=name))
    assert {"one", "two"} < {group.group_name for group in account.iam_v2.list_groups(PARENT, page_size=1)}
    assert len(list(account.iam_v2.list_groups(PARENT, filter='group_name eq "Data and Analytics"'))) == 1
    with pytest.raises(InvalidParameterValue, match="filter"):
        list(account.iam_v2.list_groups(PARENT, filter='username eq "one"'))


def test_members_join_and_leave(account):
    api = account.iam_v2
    user = api.create_user(PARENT, new_user())
    inner, outer = (api.create_group(PARENT, iamv2.Group(group_name=name)) for name in ("inner", "outer"))
    member = join(account, inner, user.user_id)
    join(account, outer, inner.group_id)
    with pytest.raises(ResourceAlreadyExists):
        join(account, inner, user.user_id)
    api.update_group(inner.name, iamv2.Group(group_name="renamed"), "group_name")
    assert [each.value for each in account.groups.get(inner.group_id).members] == [user.user_id]
    parents = api.list_transitive_parent_groups(f"{PARENT}/principals/{user.user_id}").transitive_parent_groups
    assert {inner.group_id, outer.group_id} <= {group.group_id for group in parents}

    api.delete_direct_group_member(member.name)
    assert list(api.list_direct_group_members(inner.name)) == []
    with pytest.raises(NotFound):
        api.get_direct_group_member(member.name)


def test_an_assignment_gives_access_and_entitlements(fake_workspace, account, client):
    api = account.iam_v2
    parent = f"{PARENT}/workspaces/{fake_workspace.workspace.id}"
    user_id = api.create_user(PARENT, new_user()).user_id
    with pytest.raises(InvalidParameterValue, match="entitlements"):
        api.create_workspace_assignment(parent, iamv2.WorkspaceAssignment(int(user_id)))
    request = iamv2.WorkspaceAssignment(int(user_id), entitlements=[ADMIN, ACCESS])
    assignment = api.create_workspace_assignment(parent, request)
    with pytest.raises(ResourceAlreadyExists):
        api.create_workspace_assignment(parent, request)
    assert api.get_workspace_assignment(assignment.name).entitlements == [ADMIN, ACCESS]
    in_scim = client.users.get(user_id)
    assert [each.value for each in in_scim.entitlements] == ["workspace-access"]
    assert "admins" in [group.display for group in in_scim.groups]

    request.entitlements = [ACCESS]
    changed = api.update_workspace_assignment(assignment.name, request, FieldMask(["entitlements"]))
    assert ADMIN not in changed.effective_entitlements
    api.delete_workspace_assignment(assignment.name)
    with pytest.raises(NotFound):
        client.users.get(user_id)


def test_a_member_of_an_assigned_group_can_be_deactivated_in_one_workspace(account, client):
    api = client.workspace_iam_v2
    user = account.iam_v2.create_user(PARENT, new_user())
    group = account.iam_v2.create_group(PARENT, iamv2.Group(group_name="readers"))
    join(account, group, user.user_id)
    name = f"principals/{user.user_id}/workspace-identity-detail"
    with pytest.raises(NotFound):
        api.get_workspace_identity_detail(name)

    api.create_workspace_assignment_proxy(iamv2.WorkspaceAssignment(int(group.group_id), entitlements=[ACCESS]))
    inactive = iamv2.WorkspaceIdentityDetail(workspace_identity_status=iamv2.State.INACTIVE)
    detail = api.update_workspace_identity_detail(name, inactive, FieldMask(["workspace_identity_status"]))
    assert detail.assignment_type.value == "INDIRECT"
    assert (client.users.get(user.user_id).active, account.users.get(user.user_id).active) == (False, True)


@pytest.mark.fake_workspace(users=["ann@example.com"], tokens={"ann": "ann@example.com"})
def test_only_an_admin_writes_through_a_workspace(fake_workspace):
    ann = fake_workspace.client(token="ann")
    with pytest.raises(PermissionDenied):
        ann.workspace_iam_v2.create_user_proxy(new_user())
    own = iamv2.WorkspaceAssignment(int(ann.current_user.me().id), entitlements=[ADMIN])
    with pytest.raises(PermissionDenied):
        ann.workspace_iam_v2.update_workspace_assignment_proxy(
            f"workspace-assignments/{own.principal_id}", own, FieldMask(["entitlements"])
        )

"""These tests cover the account's principals, how workspaces share them, and SCIM's list arguments."""

import pytest
from databricks.sdk.errors import (
    BadRequest,
    DatabricksError,
    InvalidParameterValue,
    NotFound,
    PermissionDenied,
    ResourceConflict,
    Unauthenticated,
)
from databricks.sdk.service import catalog, iam, provisioning

from kept import KeptFake

ANA = "ana@example.com"
TEAM = {"users": [ANA], "tokens": {"admins-token": None, "anas-token": ANA}}
USER = [iam.WorkspacePermission.USER]
ADMIN = [iam.WorkspacePermission.ADMIN]
FIRST_ID = 1234567890123456


def members(*principals):
    return [iam.ComplexValue(value=principal.id) for principal in principals]


def change(op, path, value=None):
    return [iam.Patch(iam.PatchOp(op), path, value)]


def user_names(client, **options):
    return [user.user_name for user in client.users.list(**options)]


def grant_catalog(client, principal):
    changes = [catalog.PermissionsChange(add=[catalog.Privilege.USE_CATALOG], principal=principal)]
    client.grants.update("catalog", "main", changes=changes)


def test_unity_catalog_knows_an_account_group_and_no_workspace_group(account, client):
    account.groups.create(display_name="analysts")
    client.groups.create(display_name="local")
    grant_catalog(client, "analysts")
    with pytest.raises(NotFound, match="Could not find principal with name local"):
        grant_catalog(client, "local")
    assert {group.display_name for group in account.groups.list()} == {"account users", "analysts"}
    assert "analysts" not in {group.display_name for group in client.groups.list()}


@pytest.mark.fake_workspace(**TEAM)
def test_a_grant_reaches_the_members_of_an_account_group_but_not_of_its_namesake(fake_workspace, account, client):
    [ana] = account.users.list(filter=f'userName eq "{ANA}"')
    group = account.groups.create(display_name="analysts")
    client.groups.create(display_name="analysts", members=members(ana))
    grant_catalog(client, "analysts")
    as_ana = fake_workspace.client(token="anas-token")
    assert list(as_ana.catalogs.list()) == []
    account.groups.patch(group.id, operations=change("add", "members", [{"value": ana.id}]))
    assert [each.name for each in as_ana.catalogs.list()] == ["main"]


def test_grants_and_ownership_follow_a_renamed_group(account, client):
    group = account.groups.create(display_name="analysts")
    grant_catalog(client, "analysts")
    client.catalogs.update("main", owner="analysts")
    account.groups.update(group.id, display_name="scientists")
    assert [each.principal for each in client.grants.get("catalog", "main").privilege_assignments] == ["scientists"]
    assert client.catalogs.get("main").owner == "scientists"


def test_a_user_of_a_workspace_is_the_accounts_too_and_stays_there(account, client):
    user = client.users.create(user_name=ANA, display_name="Ana A")
    assert account.users.get(user.id).display_name == "Ana A"
    with pytest.raises(ResourceConflict, match=f"User with email {ANA} already exists in this account"):
        account.users.create(user_name=ANA)
    client.users.delete(user.id)
    assert account.users.get(user.id).user_name == ANA


def test_a_workspace_adds_the_accounts_user_under_its_id_and_follows_its_changes(account, client):
    user = account.users.create(user_name=ANA, display_name="Ana A")
    assert ANA not in user_names(client)
    assert client.users.create(user_name=ANA).id == user.id
    account.users.patch(user.id, operations=change("replace", "displayName", "Ana B"))
    account.users.patch(user.id, operations=change("replace", "active", False))
    seen = client.users.get(user.id)
    assert (seen.display_name, seen.active) == ("Ana B", False)
    account.users.delete(user.id)
    assert ANA not in user_names(client)


def test_an_assigned_group_brings_its_members_and_takes_them_away(account, client):
    ana = account.users.create(user_name=ANA)
    inner = account.groups.create(display_name="inner", members=members(ana))
    outer = account.groups.create(display_name="outer", members=members(inner))
    assignment = account.workspace_assignment.update(FIRST_ID, int(outer.id), permissions=ADMIN)
    assert (assignment.principal.group_name, assignment.permissions) == ("outer", ADMIN)
    assert ANA in user_names(client)
    assert client.workspace.get_status(f"/Users/{ANA}").object_type.value == "DIRECTORY"
    [member] = client.groups.get(inner.id).members
    assert (member.ref, member.display) == (f"Users/{ana.id}", "Ana")
    assert ANA not in [each.principal.user_name for each in account.workspace_assignment.list(FIRST_ID)]
    with pytest.raises(InvalidParameterValue, match="can only be managed in the account"):
        client.groups.patch(inner.id, operations=change("remove", "members"))

    account.groups.patch(inner.id, operations=change("remove", f'members[value eq "{ana.id}"]'))
    assert ANA not in user_names(client)
    account.workspace_assignment.delete(FIRST_ID, int(outer.id))
    assert {"inner", "outer"}.isdisjoint(group.display_name for group in client.groups.list())


@pytest.mark.fake_workspace(**TEAM)
def test_an_assignment_lets_a_user_into_a_workspace(fake_workspace, account):
    with fake_workspace.account.lock:
        workspace = fake_workspace.account.create_workspace("new")
    [ana] = account.users.list(filter="userName sw ana")
    as_ana = fake_workspace.account_client(token="anas-token").get_workspace_client(
        provisioning.Workspace(workspace_id=workspace.id)
    )
    account.workspace_assignment.update(workspace.id, int(ana.id), permissions=USER)
    with pytest.raises(PermissionDenied):
        as_ana.groups.create(display_name="mine")
    account.workspace_assignment.update(workspace.id, int(ana.id), permissions=ADMIN)
    as_ana.groups.create(display_name="mine")
    account.workspace_assignment.update(workspace.id, int(ana.id), permissions=[])
    with pytest.raises(Unauthenticated, match="Unauthorized access"):
        as_ana.current_user.me()


def test_an_assignment_refuses_what_does_not_exist_and_a_name_that_is_taken(account, client):
    group = account.groups.create(display_name="twice")
    client.groups.create(display_name="twice")
    with pytest.raises(DatabricksError, match="Workspace group with name twice already exists"):
        account.workspace_assignment.update(FIRST_ID, int(group.id), permissions=USER)
    for workspace_id, principal_id in ((7, int(group.id)), (FIRST_ID, 7)):
        with pytest.raises(NotFound):
            account.workspace_assignment.update(workspace_id, principal_id, permissions=USER)


def test_a_workspace_assigns_principals_by_name(account, client):
    account.groups.create(display_name="analysts")
    entries = [{"group_name": name, "permissions": ["USER"]} for name in ("analysts", "ghosts")]
    path = "/api/2.0/preview/permissionassignments"
    found, missing = client.api_client.do("POST", path, body={"permission_assignments": entries}).popitem()[1]
    assert "ghosts" in missing["error"]
    assert found in client.api_client.do("GET", path)["permission_assignments"]


@pytest.mark.fake_workspace(**TEAM)
def test_only_an_account_admin_may_use_the_accounts_api(fake_workspace, account):
    as_ana = fake_workspace.account_client(token="anas-token")
    with pytest.raises(PermissionDenied, match="without account admin status"):
        list(as_ana.users.list())
    me = as_ana.api_client.do("GET", "/api/2.0/accounts/any/scim/v2/Me")
    roles = [iam.ComplexValue(value="account_admin")]
    account.groups.create(display_name="owners", members=[iam.ComplexValue(value=me["id"])], roles=roles)
    assert ANA in user_names(as_ana)
    account.users.patch(me["id"], operations=change("replace", "active", False))
    with pytest.raises(Unauthenticated):
        user_names(as_ana)


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ('displayName eq "Data and Analytics"', ["Data and Analytics"]),
        ("DISPLAYNAME EQ 'data and analytics'", ["Data and Analytics"]),
        (r'displayName eq "say \"or\" (twice)"', ['say "or" (twice)']),
        ("displayName eq admins or displayName sw data and externalId pr", ["admins", "Data and Analytics"]),
        ("(displayName eq admins or displayName sw data) and externalId pr", ["Data and Analytics"]),
        ('displayName co "users" and displayName ne "users"', ["account users"]),
        ("not (displayName co a)", ["users"]),
        ('members.display eq "Admin"', ["admins"]),
    ],
)
def test_a_filter_finds_groups(client, condition, names):
    client.groups.create(display_name="Data and Analytics", external_id="7")
    client.groups.create(display_name='say "or" (twice)')
    assert [group.display_name for group in client.groups.list(filter=condition, sort_by="displayName")] == names


def test_a_filter_by_name_follows_a_rename_and_a_delete(client):
    def found(name):
        return [group.id for group in client.groups.list(filter=f'displayName eq "{name}"')]

    first_id = client.groups.create(display_name="Sales").id
    second_id = client.groups.create(display_name="sales").id
    assert found("SALES") == sorted([first_id, second_id])
    client.groups.update(first_id, display_name="Trade")
    assert (found("sales"), found("trade")) == ([second_id], [first_id])
    client.groups.delete(second_id)
    assert found("sales") == []


@pytest.mark.parametrize("condition", ["displayName", "a eq", 'a eq "open', "(a pr", "a is b", "a pr or", "(" * 5000])
def test_a_broken_filter_is_refused(client, condition):
    with pytest.raises(BadRequest, match="is not valid"):
        list(client.groups.list(filter=condition))


@pytest.mark.fake_workspace(users=["zoe@example.com", ANA], page_size=2)
def test_a_listing_is_sorted_and_has_the_attributes_that_were_asked_for(client):
    names = user_names(client, sort_by="userName", sort_order=iam.ListSortOrder.DESCENDING)
    assert names == ["zoe@example.com", ANA, "admin@example.com"]
    assert {tuple(user.as_dict()) for user in client.users.list(attributes="userName")} == {("id", "userName")}
    assert not any(user.groups for user in client.users.list(excluded_attributes="groups"))
    assert client.current_user.me(attributes="displayName").user_name is None


def test_a_new_user_joins_the_groups_that_the_request_names(client):
    group = client.groups.create(display_name="local")
    assert [each.display for each in client.users.create(user_name=ANA, groups=members(group)).groups] == ["local"]
    with pytest.raises(NotFound):
        client.users.create(user_name="ben@example.com", groups=[iam.ComplexValue(value="7")])
    assert "ben@example.com" not in user_names(client)


@pytest.mark.fake_workspace(users=[ANA], service_principals=["robot"])
def test_everybody_has_a_home_folder_that_can_be_deleted_only_after_its_owner(client):
    made = client.service_principals.create(display_name="made")
    homes = {entry.path.removeprefix("/Users/") for entry in client.workspace.list("/Users")}
    assert homes == {"admin@example.com", ANA, "robot", made.application_id}
    home = f"/Users/{made.application_id}"
    with pytest.raises(DatabricksError, match="is protected"):
        client.workspace.delete(home)
    client.service_principals.delete(made.id)
    client.workspace.delete(home)


def test_the_accounts_principals_and_assignments_outlast_a_restart(tmp_path):
    with KeptFake(tmp_path) as fake:
        account = fake.account_client()
        ana = account.users.create(user_name=ANA)
        group = account.groups.create(display_name="analysts", members=members(ana))
        account.workspace_assignment.update(FIRST_ID, int(group.id), permissions=USER)
        fake.restart()
        assert [each.display for each in fake.client().users.get(ana.id).groups] == ["analysts"]
        fake.account_client().groups.delete(group.id)
        fake.restart()
        assert ANA not in user_names(fake.client())

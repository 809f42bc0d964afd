"""These tests cover the secrets of service principals, the management of tokens, and rule sets."""

import pytest
from databricks.sdk.errors import (
    DatabricksError,
    InvalidParameterValue,
    NotFound,
    PermissionDenied,
    ResourceConflict,
    Unauthenticated,
)
from databricks.sdk.service import iam, settings, tags

ANA = "ana@example.com"
TEAM = {"users": [ANA], "tokens": {"admins-token": None, "anas-token": ANA}}


def sign_in(principal, secret):
    return {"auth_type": "oauth-m2m", "client_id": principal.application_id, "client_secret": secret}


def set_rules(api, name, *rules):
    etag = api.get_rule_set(name, "").etag
    return api.update_rule_set(name, iam.RuleSetUpdateRequest(name, etag, list(rules)))


def rule_set_of(principal):
    return f"accounts/any/servicePrincipals/{principal.application_id}/ruleSets/default"


@pytest.mark.fake_workspace(oauth_clients={"deployer": "its-long-secret"})
def test_a_secret_signs_its_principal_in_wherever_it_is_assigned_until_it_is_deleted(fake_workspace, account, client):
    robot = account.service_principals.create(display_name="robot", roles=[iam.ComplexValue(value="account_admin")])
    secret = account.service_principal_secrets.create(robot.id)
    as_robot = sign_in(robot, secret.secret)
    with pytest.raises(ValueError, match="invalid_client"):
        fake_workspace.client(**as_robot).current_user.me()
    client.service_principals.create(application_id=robot.application_id)
    assert fake_workspace.client(**as_robot).current_user.me().user_name == robot.application_id
    made = fake_workspace.account_client(**as_robot).groups.create(display_name="made by the robot")
    assert account.groups.get(made.id).display_name == "made by the robot"
    assert [each.id for each in client.service_principal_secrets_proxy.list(robot.id)] == [secret.id]
    assert secret.secret not in str(fake_workspace.journal.to_json())

    client.service_principal_secrets_proxy.delete(robot.id, secret.id)
    with pytest.raises(ValueError, match="invalid_client"):
        fake_workspace.client(**as_robot).current_user.me()


def test_a_secret_is_checked_even_where_any_token_works(fake_workspace, client):
    robot = client.service_principals.create(display_name="robot")
    secrets = client.service_principal_secrets_proxy
    secret = secrets.create(robot.id, lifetime="60s")
    assert secret.expire_time == "2026-01-01T00:01:00Z"
    with pytest.raises(ValueError, match="invalid_client"):
        fake_workspace.client(**sign_in(robot, "a guess")).current_user.me()
    fake_workspace.clock.advance("61s")
    with pytest.raises(ValueError, match="invalid_client"):
        fake_workspace.client(**sign_in(robot, secret.secret)).current_user.me()
    with pytest.raises(InvalidParameterValue):
        secrets.create(robot.id, lifetime="soon")
    for _ in range(4):
        secrets.create(robot.id)
    with pytest.raises(DatabricksError, match="more than 5 secrets"):
        secrets.create(robot.id)


@pytest.mark.fake_workspace(**TEAM)
def test_a_manager_of_a_service_principal_may_make_its_secrets(fake_workspace, client):
    robot = client.service_principals.create(display_name="robot")
    as_ana = fake_workspace.client(token="anas-token")
    with pytest.raises(PermissionDenied):
        as_ana.service_principal_secrets_proxy.create(robot.id)
    with pytest.raises(PermissionDenied):
        as_ana.account_access_control_proxy.get_rule_set(rule_set_of(robot), "")
    manager = iam.GrantRule("roles/servicePrincipal.manager", [f"users/{ANA}"])
    set_rules(client.account_access_control_proxy, rule_set_of(robot), manager)
    assert as_ana.service_principal_secrets_proxy.create(robot.id).status == "ACTIVE"


def test_a_rule_set_is_replaced_only_with_its_present_etag(account, client):
    robot = account.service_principals.create(display_name="robot")
    group = account.groups.create(display_name="analysts")
    name = rule_set_of(robot)
    old_etag = account.access_control.get_rule_set(name, "").etag
    rule = iam.GrantRule("roles/servicePrincipal.user", ["groups/analysts"])
    set_rules(account.access_control, name, rule)
    assert client.account_access_control_proxy.get_rule_set(name, "").grant_rules == [rule]
    with pytest.raises(ResourceConflict):
        account.access_control.update_rule_set(name, iam.RuleSetUpdateRequest(name, old_etag))
    account.groups.delete(group.id)
    assert not account.access_control.get_rule_set(name, "").grant_rules


def test_a_rule_set_needs_a_resource_a_role_of_its_kind_and_principals_of_the_account(account, client):
    policy = client.tag_policies.create_tag_policy(tags.TagPolicy("team"))
    resource = f"accounts/any/tagPolicies/{policy.id}"
    roles = account.access_control.get_assignable_roles_for_resource(resource).roles
    assert [role.name for role in roles] == ["roles/tagPolicy.manager", "roles/tagPolicy.assigner"]
    for role, principal in (("roles/group.manager", "groups/account users"), (roles[0].name, "groups/admins")):
        with pytest.raises(InvalidParameterValue):
            set_rules(account.access_control, f"{resource}/ruleSets/default", iam.GrantRule(role, [principal]))
    with pytest.raises(NotFound):
        account.access_control.get_rule_set("accounts/any/groups/7/ruleSets/default", "")


@pytest.mark.fake_workspace(**TEAM)
def test_an_admin_lists_and_revokes_the_tokens_of_others(fake_workspace, client):
    as_ana = fake_workspace.client(token="anas-token")
    token = as_ana.tokens.create(comment="hers", scopes=["sql"])
    client.tokens.create(comment="his")
    [listed] = client.token_management.list(created_by_username=ANA)
    assert (listed.comment, listed.scopes, listed.owner_id) == ("hers", ["sql"], int(as_ana.current_user.me().id))
    with pytest.raises(PermissionDenied):
        list(as_ana.token_management.list())
    client.token_management.delete(listed.token_id)
    with pytest.raises(NotFound):
        client.token_management.get(listed.token_id)
    with pytest.raises(Unauthenticated):
        fake_workspace.client(token=token.token_value).current_user.me()


def test_a_token_on_behalf_of_a_service_principal_needs_its_permission_once_any_is_given(fake_workspace, client):
    allowed, other = (client.service_principals.create(display_name=name) for name in ("allowed", "other"))
    entry = settings.TokenAccessControlRequest(
        service_principal_name=allowed.application_id, permission_level=settings.TokenPermissionLevel.CAN_USE
    )
    client.token_management.set_permissions(access_control_list=[entry])
    token = client.token_management.create_obo_token(allowed.application_id)
    assert fake_workspace.client(token=token.token_value).current_user.me().id == allowed.id
    with pytest.raises(PermissionDenied, match="permission to use tokens"):
        client.token_management.create_obo_token(other.application_id)
    with pytest.raises(NotFound):
        client.token_management.create_obo_token("admin@example.com")

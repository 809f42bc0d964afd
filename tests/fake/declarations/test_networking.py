"""These tests cover network connectivity, network policies, IP access lists and disaster recovery."""

import pytest
from databricks.sdk.common.types.fieldmask import FieldMask
from databricks.sdk.errors import Aborted, BadRequest, InvalidParameterValue, InvalidState, NotFound, PermissionDenied
from databricks.sdk.service import disasterrecovery as recovery
from databricks.sdk.service import provisioning, settings

ALLOW = settings.ListType.ALLOW
PARENT = "accounts/mine"


@pytest.fixture
def account(fake_workspace):
    return fake_workspace.account_client()


def connectivity_config(account, name="egress"):
    request = settings.CreateNetworkConnectivityConfiguration(name, "eu-west-1")
    return account.network_connectivity.create_network_connectivity_configuration(
        request
    ).network_connectivity_config_id


def test_a_configuration_shows_its_rules_and_outlives_them(account):
    api = account.network_connectivity
    config_id = connectivity_config(account)
    with pytest.raises(InvalidParameterValue, match="needs one of"):
        api.create_private_endpoint_rule(config_id, settings.CreatePrivateEndpointRule())
    rule = api.create_private_endpoint_rule(config_id, settings.CreatePrivateEndpointRule(resource_names=["raw"]))
    [shown] = api.get_network_connectivity_configuration(
        config_id
    ).egress_config.target_rules.aws_private_endpoint_rules
    assert (shown.rule_id, shown.connection_state.value) == (rule.rule_id, "PENDING")

    with pytest.raises(InvalidState, match="Private endpoint rule"):
        api.delete_network_connectivity_configuration(config_id)
    api.delete_private_endpoint_rule(config_id, rule.rule_id)
    api.delete_network_connectivity_configuration(config_id)
    with pytest.raises(InvalidParameterValue, match="3 to 30"):
        connectivity_config(account, "a b c")


def test_only_an_attached_workspace_can_be_billed(fake_workspace, account):
    config_id = connectivity_config(account)
    workspace_id = fake_workspace.workspace.id

    def bill():
        change = settings.NetworkConnectivityConfiguration(billing_workspace_id=workspace_id)
        mask = FieldMask(["billing_workspace_id"])
        return account.network_connectivity.update_network_connectivity_config(config_id, change, mask)

    with pytest.raises(InvalidParameterValue, match="not attached"):
        bill()
    account.workspaces.update(workspace_id, provisioning.Workspace(network_connectivity_config_id=config_id))
    assert bill().billing_workspace_id == workspace_id


def test_the_default_policy_can_be_changed_but_not_deleted(account):
    api = account.network_policies
    [policy] = api.list_network_policies_rpc()
    assert policy.network_policy_id == "default-policy"
    modes = settings.EgressNetworkPolicyNetworkAccessPolicyRestrictionMode
    policy.egress.network_access.restriction_mode = modes.RESTRICTED_ACCESS
    api.update_network_policy_rpc("default-policy", policy)
    assert list(api.list_network_policies_rpc()) == [policy]
    with pytest.raises(InvalidParameterValue, match="cannot be deleted"):
        api.delete_network_policy_rpc("default-policy")
    with pytest.raises(Exception, match="already exists"):
        api.create_network_policy_rpc(policy)


def test_a_workspace_has_the_default_policy_until_it_gets_another(fake_workspace, account):
    api = account.workspace_network_configuration
    workspace_id = fake_workspace.workspace.id
    closed = settings.WorkspaceNetworkOption("closed")
    with pytest.raises(NotFound, match="Network policy closed"):
        api.update_workspace_network_option_rpc(workspace_id, closed)
    assert api.get_workspace_network_option_rpc(workspace_id).network_policy_id == "default-policy"

    account.network_policies.create_network_policy_rpc(settings.AccountNetworkPolicy(network_policy_id="closed"))
    api.update_workspace_network_option_rpc(workspace_id, closed)
    assert api.get_workspace_network_option_rpc(workspace_id) == settings.WorkspaceNetworkOption("closed", workspace_id)
    with pytest.raises(NotFound, match="Workspace 1 "):
        api.get_workspace_network_option_rpc(1)


def test_an_ip_access_list_is_counted_and_replaced(client, account):
    created = client.ip_access_lists.create("office", ALLOW, ip_addresses=["192.0.2.0/24", "192.0.2.7"]).ip_access_list
    assert (created.address_count, created.enabled, created.created_by) == (2, True, int(client.current_user.me().id))
    client.ip_access_lists.replace(created.list_id, "closed", settings.ListType.BLOCK, enabled=False)
    [replaced] = client.ip_access_lists.list()
    assert (replaced.label, replaced.address_count, replaced.enabled) == ("closed", 0, False)
    assert list(account.ip_access_lists.list()) == []


@pytest.mark.fake_workspace(users=["ann@example.com"], tokens={"admin": "admin@example.com", "ann": "ann@example.com"})
def test_an_ip_access_list_needs_an_admin_and_room_and_real_addresses(fake_workspace):
    lists = fake_workspace.client(token="admin").ip_access_lists
    with pytest.raises(InvalidParameterValue, match=r"192\.0\.2\.300"):
        lists.create("wrong", ALLOW, ip_addresses=["192.0.2.300"])
    lists.create("full", ALLOW, ip_addresses=[f"10.0.{number // 250}.{number % 250}" for number in range(1000)])
    with pytest.raises(BadRequest) as refusal:
        lists.create("more", ALLOW, ip_addresses=["192.0.2.1"])
    assert refusal.value.error_code == "QUOTA_EXCEEDED"
    with pytest.raises(PermissionDenied):
        list(fake_workspace.client(token="ann").ip_access_lists.list())


def test_a_failover_moves_the_stable_url(fake_workspace, account):
    api = account.disaster_recovery
    workspaces = [fake_workspace.workspace, fake_workspace.account.existing_workspace("standby")]
    primary_id, standby_id = (str(workspace.id) for workspace in workspaces)
    url = api.create_stable_url(PARENT, recovery.StableUrl(primary_id), "main")
    pair = recovery.WorkspaceSet("pair", [primary_id, standby_id], True, [url.name])
    request = recovery.FailoverGroup(["west", "east"], [pair], "west")
    api.create_failover_group(PARENT, request, "main", validate_only=True)
    assert list(api.list_failover_groups(PARENT)) == []
    group = api.create_failover_group(PARENT, request, "main")

    forced = recovery.FailoverFailoverGroupRequestFailoverType.FORCED
    with pytest.raises(InvalidState, match="CREATING"):
        api.failover_failover_group(group.name, "east", forced)
    fake_workspace.clock.advance("1s")
    with pytest.raises(InvalidParameterValue, match="one of the group's regions"):
        api.failover_failover_group(group.name, "north", forced)
    assert api.failover_failover_group(group.name, "east", forced, etag=group.etag).state.value == "FAILING_OVER"
    moved = api.get_stable_url(url.name)
    assert (moved.effective_workspace_id, moved.failover_group_name) == (standby_id, group.name)
    assert moved.url.startswith(workspaces[1].url)

    with pytest.raises(InvalidState, match="uses it"):
        api.delete_stable_url(url.name)
    with pytest.raises(Aborted):
        api.delete_failover_group(group.name, etag=group.etag)
    api.delete_failover_group(group.name)
    api.delete_stable_url(url.name)

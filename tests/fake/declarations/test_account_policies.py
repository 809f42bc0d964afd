"""These tests cover budgets, budget policies, federation policies and OAuth applications."""

import pytest
from databricks.sdk.errors import InvalidParameterValue, NotFound, ResourceAlreadyExists
from databricks.sdk.service import billing, compute, oauth2

ISSUER = "https://idp.example.com"


@pytest.fixture
def account(fake_workspace):
    return fake_workspace.account_client()


def budget(account, action_type="EMAIL_NOTIFICATION", threshold="100"):
    alert = {"quantity_threshold": threshold, "action_configurations": [{"action_type": action_type}]}
    request = {"display_name": "monthly", "alert_configurations": [alert]}
    return account.budgets.create(billing.CreateBudgetConfigurationBudget.from_dict(request)).budget


def test_an_alert_keeps_its_id_and_a_new_one_gets_one(account):
    created = budget(account)
    change = billing.UpdateBudgetConfigurationBudget.from_dict(created.as_dict())
    change.alert_configurations.append(billing.AlertConfiguration(quantity_threshold="200"))
    kept, added = account.budgets.update(created.budget_configuration_id, change).budget.alert_configurations
    assert kept == created.alert_configurations[0]
    assert kept.action_configurations[0].action_configuration_id
    assert added.alert_configuration_id not in (None, kept.alert_configuration_id)


def test_an_alert_needs_an_amount_and_only_a_gateway_budget_blocks(account):
    with pytest.raises(InvalidParameterValue, match="amount of dollars"):
        budget(account, threshold="much")
    with pytest.raises(InvalidParameterValue, match="block usage"):
        budget(account, action_type="BLOCK_USAGE")
    assert list(account.budgets.list()) == []


def test_budget_policies_are_listed_by_name(account):
    for name in ("Research", "sales", "Marketing"):
        account.budget_policy.create(policy=billing.BudgetPolicy(policy_name=name))

    def names(**options):
        return [policy.policy_name for policy in account.budget_policy.list(**options)]

    assert names(page_size=1) == ["Marketing", "Research", "sales"]
    assert names(page_size=2, sort_spec=billing.SortSpec(descending=True)) == ["sales", "Research", "Marketing"]
    assert names(filter_by=billing.Filter(policy_name="AR")) == ["Marketing", "Research"]
    assert names(filter_by=billing.Filter(creator_user_name="nobody@example.com")) == []


def test_a_budget_policy_is_made_once_for_a_request_id(account):
    policy = billing.BudgetPolicy(policy_name="research")
    first = account.budget_policy.create(policy=policy, request_id="once")
    assert account.budget_policy.create(policy=policy, request_id="once") == first
    with pytest.raises(ResourceAlreadyExists):
        account.budget_policy.create(policy=policy, request_id="twice")
    policy.custom_tags = [compute.CustomPolicyTag("budget-policy-id")]
    with pytest.raises(InvalidParameterValue, match="reserved"):
        account.budget_policy.update(first.policy_id, policy)


def test_only_the_policy_of_a_service_principal_has_a_subject(account):
    owner_id = int(account.service_principals.create(display_name="ci").id)
    without = oauth2.FederationPolicy(oidc_policy=oauth2.OidcFederationPolicy(issuer=ISSUER))
    with_subject = oauth2.FederationPolicy(oidc_policy=oauth2.OidcFederationPolicy(issuer=ISSUER, subject="main"))
    with pytest.raises(InvalidParameterValue, match="subject"):
        account.federation_policy.create(with_subject)
    with pytest.raises(InvalidParameterValue, match="subject"):
        account.service_principal_federation_policy.create(owner_id, without)
    with pytest.raises(NotFound, match="Service principal 1 "):
        account.service_principal_federation_policy.create(1, with_subject)

    drawn = account.federation_policy.create(without)
    assert account.federation_policy.get(drawn.policy_id).name.endswith(f"/federationPolicies/{drawn.uid}")
    named = account.service_principal_federation_policy.create(owner_id, with_subject, policy_id="ci")
    assert named.name.endswith(f"/servicePrincipals/{owner_id}/federationPolicies/ci")
    assert list(account.service_principal_federation_policy.list(owner_id)) == [named]


def test_a_client_secret_is_given_once_and_never_journalled(fake_workspace, account):
    apps = account.custom_app_integration
    assert apps.create(name="public", scopes=["sql"]).client_secret is None
    created = apps.create(name="portal", scopes=["sql"], confidential=True, redirect_urls=["http://localhost:8020"])
    assert created.client_secret not in repr([vars(apps.get(created.integration_id)), *fake_workspace.journal])
    assert {app.creator_username for app in apps.list()} == {None}
    assert {app.creator_username for app in apps.list(include_creator_username=True)} == {"admin@example.com"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"redirect_urls": ["http://localhost.example.com"]}, "must use https"),
        ({"user_authorized_scopes": ["email"]}, "subset"),
        ({"token_access_policy": oauth2.TokenAccessPolicy(access_token_ttl_in_minutes=30)}, "refresh_token_ttl"),
        ({"token_access_policy": oauth2.TokenAccessPolicy(None, 30, None, 10)}, "no shorter"),
    ],
)
def test_an_unsound_app_is_refused(account, fields, words):
    with pytest.raises(InvalidParameterValue, match=words):
        account.custom_app_integration.create(name="portal", scopes=["sql"], **fields)


def test_a_published_app_is_enabled_once(account):
    app = next(iter(account.o_auth_published_apps.list()))
    enabled = account.published_app_integration.create(app_id=app.app_id)
    assert account.published_app_integration.get(enabled.integration_id).name == app.name
    with pytest.raises(ResourceAlreadyExists):
        account.published_app_integration.create(app_id=app.app_id)

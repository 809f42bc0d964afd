"""These tests cover the settings of a workspace and of an account, through both versions of their API."""

import pytest
from databricks.sdk.errors import InvalidParameterValue, NotFound, PermissionDenied, ResourceConflict
from databricks.sdk.service import settings, settingsv2

from fake_databricks.core.operations import table_of
from fake_databricks.declarations.settings.known import KNOWN_SETTINGS
from fake_databricks.resources.declaration import Scope
from kept import KeptFake

WITH_A_DEFAULT = [
    pytest.param(scope, setting, id=setting.sdk)
    for scope, known in KNOWN_SETTINGS.items()
    for setting in known.values()
    if setting.default is not None
]


def etag_in(refusal):
    return refusal.value.get_error_details().error_info.metadata["etag"]


def set_namespace(client, catalog, etag=None, mask="namespace.value"):
    setting = settings.DefaultNamespaceSetting(settings.StringMessage(catalog), etag=etag)
    return client.settings.default_namespace.update(True, setting, mask)


def switch(value):
    return settingsv2.Setting(boolean_val=settingsv2.BooleanMessage(value))


@pytest.mark.parametrize(("scope", "known"), WITH_A_DEFAULT)
def test_a_setting_starts_at_its_default_and_takes_back_what_was_read(fake_workspace, scope, known):
    is_of_account = scope is Scope.ACCOUNT
    client = fake_workspace.account_client() if is_of_account else fake_workspace.client()
    operations = table_of(f"{'account.' if is_of_account else ''}settings.{known.sdk}").operations.values()
    calls = {each.method: getattr(getattr(client.settings, known.sdk), each.name) for each in operations}
    setting = calls["GET"]()
    assert setting.as_dict().get(known.field, {}) == known.default
    assert calls["PATCH"](True, setting, known.field).as_dict().get(known.field, {}) == known.default


def test_a_refusal_has_the_etag_with_which_to_try_again(client):
    with pytest.raises(NotFound) as missing:
        client.settings.default_namespace.get()
    first = set_namespace(client, "one", etag_in(missing))
    for stale in (etag_in(missing), None):
        with pytest.raises(ResourceConflict) as conflict:
            set_namespace(client, "two", stale)
        assert etag_in(conflict) == first.etag
    second = set_namespace(client, "two", first.etag)

    with pytest.raises(ResourceConflict):
        client.settings.default_namespace.delete(etag=first.etag)
    assert client.settings.default_namespace.get() == second
    client.settings.default_namespace.delete(etag=second.etag)
    with pytest.raises(NotFound):
        client.settings.default_namespace.get()


def test_the_default_namespace_is_where_sql_starts_also_after_a_restart(tmp_path):
    def current_catalog(client):
        reply = client.statement_execution.execute_statement("SELECT current_catalog()", client.config.warehouse_id)
        return reply.result.data_array[0][0]

    with KeptFake(tmp_path, {"catalogs": ["main", "sales"]}) as fake:
        set_namespace(fake.client(), "sales")
        fake.restart()
        assert current_catalog(fake.client()) == "sales"
        fake.client().settings.default_namespace.delete()
        assert current_catalog(fake.client()) == "main"


def test_only_the_masked_fields_change(client):
    api = client.settings.automatic_cluster_update
    message = settings.ClusterAutoRestartMessage(enabled=True, restart_even_if_no_updates_available=True)
    api.update(True, settings.AutomaticClusterUpdateSetting(message), "automatic_cluster_update_workspace.enabled")
    assert api.get().automatic_cluster_update_workspace.as_dict() == {"enabled": True}
    with pytest.raises(InvalidParameterValue, match=r"namespace\.valeu"):
        set_namespace(client, "main", mask="namespace.valeu")


def test_the_compliance_profile_is_for_good_and_turns_monitoring_on(client):
    def set_profile(is_enabled):
        setting = settings.ComplianceSecurityProfileSetting(settings.ComplianceSecurityProfile(is_enabled=is_enabled))
        client.settings.compliance_security_profile.update(True, setting, "*")

    set_profile(False)
    set_profile(True)
    with pytest.raises(InvalidParameterValue, match="cannot be disabled"):
        set_profile(False)
    assert client.settings.enhanced_security_monitoring.get().enhanced_security_monitoring_workspace.is_enabled


def test_domains_are_approved_only_while_the_policy_asks_for_them(client):
    domains = settings.AibiDashboardEmbeddingApprovedDomainsSetting(
        settings.AibiDashboardEmbeddingApprovedDomains(["example.com"])
    )
    client.settings.aibi_dashboard_embedding_approved_domains.update(True, domains, "*")
    policy = {"aibi_dashboard_embedding_access_policy": {"access_policy_type": "DENY_ALL_DOMAINS"}}
    setting = settings.AibiDashboardEmbeddingAccessPolicySetting.from_dict(policy)
    client.settings.aibi_dashboard_embedding_access_policy.update(True, setting, "*")
    with pytest.raises(InvalidParameterValue, match="DENY_ALL_DOMAINS"):
        client.settings.aibi_dashboard_embedding_approved_domains.update(True, domains, "*")


def test_both_versions_hold_one_value_for_each_workspace(fake_workspace, client):
    api = client.workspace_settings_v2
    assert "disable_legacy_dbfs" in [setting.name for setting in api.list_workspace_settings_metadata(page_size=3)]
    assert api.patch_public_workspace_setting("disable_legacy_dbfs", switch(True)).effective_boolean_val.value
    assert client.settings.disable_legacy_dbfs.get().disable_legacy_dbfs.value
    other = fake_workspace.client(host=fake_workspace.account.existing_workspace("other").url)
    assert not other.settings.disable_legacy_dbfs.get().disable_legacy_dbfs.value

    client.settings.disable_legacy_dbfs.delete()
    assert api.get_public_workspace_setting("disable_legacy_dbfs").boolean_val.value is False
    with pytest.raises(InvalidParameterValue, match="takes string_val"):
        api.patch_public_workspace_setting("default_namespace_ws", switch(True))


def test_a_setting_that_we_do_not_know_exists_once_it_is_set(fake_workspace):
    api = fake_workspace.account_client().settings_v2
    with pytest.raises(NotFound):
        api.get_public_account_setting("new_preview")
    with pytest.raises(InvalidParameterValue, match="exactly one value"):
        api.patch_public_account_setting("new_preview", settingsv2.Setting())
    api.patch_public_account_setting("new_preview", switch(True))
    assert api.get_public_account_setting("new_preview").boolean_val.value


def test_a_preference_belongs_to_a_user(fake_workspace, client):
    api = fake_workspace.account_client().settings_v2
    user_id = client.current_user.me().id
    dark = settingsv2.UserPreference(string_val=settingsv2.StringMessage("dark"))
    api.patch_public_account_user_preference(user_id, "theme", dark)
    assert api.get_public_account_user_preference(user_id, "theme").effective_string_val.value == "dark"
    assert [each.name for each in api.list_account_user_preferences_metadata(user_id)] == ["theme"]
    with pytest.raises(NotFound, match="User 1 "):
        api.patch_public_account_user_preference("1", "theme", dark)


@pytest.mark.fake_workspace(users=["ann@example.com"], tokens={"ann": "ann@example.com"})
def test_anybody_reads_a_setting_and_only_an_admin_writes(fake_workspace):
    ann = fake_workspace.client(token="ann")
    assert ann.settings.sql_results_download.get().boolean_val.value
    with pytest.raises(PermissionDenied):
        set_namespace(ann, "main")
    with pytest.raises(PermissionDenied):
        ann.workspace_settings_v2.patch_public_workspace_setting("sql_results_download", switch(False))

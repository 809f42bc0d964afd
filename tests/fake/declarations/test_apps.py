"""Apps have a life cycle, deployments and a service principal, and run nothing."""

import pytest
from databricks.sdk import errors
from databricks.sdk.common.types.fieldmask import FieldMask
from databricks.sdk.service.apps import App, AppDeployment, EnvVar, Space

SOURCE = AppDeployment(source_code_path="/Workspace/Shared/towers", env_vars=[EnvVar("KEY", "hidden")])


@pytest.fixture
def apps(client, fake_workspace):
    client.apps.create(App("towers", description="Towers"))
    fake_workspace.clock.advance("1s")
    return client.apps


def test_an_app_without_compute_must_be_started_before_a_deployment(client):
    apps = client.apps
    assert apps.create(App("towers"), no_compute=True).response.compute_status.state.value == "STOPPED"
    with pytest.raises(errors.BadRequest, match="Start it first"):
        apps.deploy("towers", SOURCE)
    assert apps.start_and_wait("towers").app_status.state.value == "UNAVAILABLE"
    with pytest.raises(errors.BadRequest, match="ACTIVE"):
        apps.start("towers")
    deployment = apps.deploy_and_wait("towers", SOURCE)
    assert deployment.env_vars == [EnvVar("KEY")]
    app = apps.get("towers")
    assert (app.active_deployment, app.app_status.state.value) == (deployment, "RUNNING")
    assert apps.stop_and_wait("towers").app_status.state.value == "UNAVAILABLE"


def test_a_failed_deployment_leaves_the_last_one_active(apps, fake_workspace):
    first = apps.deploy("towers", SOURCE).response
    with pytest.raises(errors.ResourceConflict):
        apps.deploy("towers", SOURCE)
    fake_workspace.clock.advance("1s")
    fake_workspace.scripts.add(
        match={"resource": "app_deployments", "name": "towers"}, result="FAILED", error="Crashed"
    )
    with pytest.raises(errors.OperationFailed, match="Crashed"):
        apps.deploy_and_wait("towers", AppDeployment())
    assert apps.get("towers").active_deployment.deployment_id == first.deployment_id
    assert [each.status.state.value for each in apps.list_deployments("towers")] == ["FAILED", "SUCCEEDED"]


def test_the_service_principal_comes_and_goes_with_its_app(apps, client, fake_workspace):
    app = apps.get("towers")
    assert (
        client.service_principals.get(str(app.service_principal_id)).application_id == app.service_principal_client_id
    )
    apps.delete("towers")
    assert ("principal", str(app.service_principal_id)) not in fake_workspace.account.inventory()
    with pytest.raises(errors.NotFound):
        apps.get("towers")


def test_an_update_that_fails_is_undone(apps, fake_workspace):
    assert (
        apps.create_update_and_wait("towers", "description", app=App("towers", description="New")).description == "New"
    )
    fake_workspace.scripts.add(match={"resource": "apps"}, result="FAILED")
    with pytest.raises(errors.OperationFailed):
        apps.create_update_and_wait("towers", "description")
    assert apps.get("towers").description == "New"
    with pytest.raises(errors.InvalidParameterValue, match="update mask"):
        apps.create_update("towers", "creator")


@pytest.mark.parametrize(
    "fields",
    [{"name": "Towers"}, {"compute_min_instances": 1}, {"resources": [{"name": "nothing"}]}],
)
def test_an_app_that_cannot_be_is_refused(api, fields):
    assert api.refusal("POST 2.0/apps", {"name": "towers"} | fields).startswith("400 INVALID_PARAMETER_VALUE")
    assert api("GET 2.0/apps") == {}


def test_the_url_is_ours_and_is_not_served(apps, api, fake_workspace):
    assert apps.get("towers").url == f"{fake_workspace.url}/apps/towers"
    assert api.send("GET /apps/towers").status == 501
    fake_workspace.journal.problems.clear()


def test_a_space_is_changed_by_operations_and_holds_apps(apps):
    assert apps.create_space(Space("finance")).wait().status.state.value == "SPACE_ACTIVE"
    changed = apps.update_space("finance", Space("finance", description="Money"), FieldMask(["description"])).wait()
    assert changed.description == "Money"
    apps.create(App("ledger", space="finance"))
    assert [app.name for app in apps.list(space="finance")] == ["ledger"]
    apps.delete("ledger")
    apps.delete_space("finance").wait()
    with pytest.raises(errors.NotFound):
        apps.get_space_operation("absent")

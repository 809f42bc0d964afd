"""MLflow's experiments, runs and workspace model registry, through the SDK."""

import pytest
from databricks.sdk import errors
from databricks.sdk.service import ml


@pytest.fixture
def experiment_id(client):
    return client.experiments.create_experiment("/Workspace/Shared/churn/").experiment_id


def test_an_experiment_is_an_entry_of_the_tree(client, api, experiment_id):
    status = api("GET 2.0/workspace/get-status?path=/Shared/churn")
    assert (status["object_type"], str(status["object_id"])) == ("MLFLOW_EXPERIMENT", experiment_id)
    for name, error in [
        ("/Shared/churn", errors.ResourceAlreadyExists),
        ("/Absent/churn", errors.ResourceDoesNotExist),
        ("churn", errors.InvalidParameterValue),
    ]:
        with pytest.raises(error):
            client.experiments.create_experiment(name)
    client.workspace.mkdirs("/Team")
    client.experiments.update_experiment(experiment_id, new_name="/Team/churn")
    client.workspace.delete("/Team", recursive=True)
    assert client.experiments.get_by_name("/Team/churn").experiment.lifecycle_stage == "deleted"


def test_a_deleted_experiment_frees_its_name_and_can_be_restored(client, experiment_id):
    experiments = client.experiments
    run_id = experiments.create_run(experiment_id=experiment_id).run.info.run_id
    experiments.delete_experiment(experiment_id)
    assert list(experiments.list_experiments()) == []
    assert len(list(experiments.list_experiments(view_type=ml.ViewType.DELETED_ONLY))) == 1
    assert experiments.get_run(run_id).run.info.lifecycle_stage == "deleted"
    second_id = experiments.create_experiment("/Shared/churn").experiment_id
    with pytest.raises(errors.ResourceAlreadyExists):
        experiments.restore_experiment(experiment_id)
    experiments.delete_experiment(second_id)
    experiments.restore_experiment(experiment_id)
    assert experiments.get_by_name("/Shared/churn").experiment.experiment_id == experiment_id
    assert experiments.get_run(run_id).run.info.lifecycle_stage == "active"


@pytest.mark.parametrize(
    ("conditions", "names"),
    [
        ("", ["sales", "churn"]),
        ("name LIKE '%/ch_rn'", ["churn"]),
        ("name ilike '%SALES' and tags.`the team` = 'a and b'", ["sales"]),
        ("tags.absent != 'x'", []),
    ],
)
def test_experiments_are_searched(client, experiment_id, conditions, names):
    client.experiments.create_experiment("/Shared/sales", tags=[ml.ExperimentTag("the team", "a and b")])
    found = client.experiments.search_experiments(filter=conditions, order_by=["name DESC"], max_results=1)
    assert [each.name.removeprefix("/Shared/") for each in found] == names


@pytest.mark.parametrize("conditions", ["name", "colour = 'red'", "name = 'a' OR name = 'b'", "name = 'a' AND"])
def test_a_filter_that_cannot_be_read_is_refused(client, conditions):
    with pytest.raises(errors.InvalidParameterValue):
        list(client.experiments.search_experiments(filter=conditions))


def test_runs_are_logged_and_searched(client, experiment_id):
    experiments = client.experiments
    for name, losses in {"good": (3, 0), "poor": (5, 2)}.items():
        run_id = experiments.create_run(experiment_id=experiment_id, run_name=name).run.info.run_id
        for step, loss in enumerate(losses):
            experiments.log_metric("loss", loss, 1000, run_id=run_id, step=step)
        experiments.log_param("depth", "3", run_id=run_id)
    assert [metric.value for metric in experiments.get_history("loss", run_id=run_id)] == [5, 2]
    with pytest.raises(errors.InvalidParameterValue, match="already logged"):
        experiments.log_batch(run_id=run_id, params=[ml.Param("depth", "4")], tags=[ml.RunTag("half", "written")])
    assert experiments.get_run(run_id).run.data.tags == [ml.RunTag("mlflow.runName", "poor")]
    assert experiments.update_run(run_id=run_id, status=ml.UpdateRunStatus.FAILED).run_info.status.value == "FAILED"

    def names(**query):
        return [run.info.run_name for run in experiments.search_runs(experiment_ids=[experiment_id], **query)]

    assert names(filter="metrics.loss < 1 and params.depth = '3'") == ["good"]
    assert names(order_by=["metrics.loss DESC"]) == ["poor", "good"]
    experiments.delete_run(run_id)
    assert names() == ["good"]


def test_versions_move_through_stages(client):
    registry = client.model_registry
    registry.create_model("churn")
    for _ in range(2):
        version = registry.create_model_version("churn", "dbfs:/models/churn").model_version.version
        registry.transition_stage("churn", version, "production", archive_existing_versions=True)
    stages = {each.version: each.current_stage for each in registry.get_latest_versions("churn")}
    assert stages == {"1": "Archived", "2": "Production"}
    with pytest.raises(errors.DatabricksError, match="Archive"):
        registry.delete_model("churn")
    registry.delete_model_version("churn", "1")
    registry.rename_model("churn", new_name="leavers")
    assert registry.create_model_version("leavers", "dbfs:/models/churn").model_version.version == "3"
    assert [each.version for each in registry.search_model_versions(filter="name = 'leavers'")] == ["3", "2"]
    assert [model.name for model in registry.search_models(filter="name LIKE 'eave'")] == ["leavers"]
    with pytest.raises(errors.ResourceDoesNotExist):
        registry.get_model_version("leavers", "1")


def test_a_webhook_keeps_no_credential_and_follows_its_model(client, api, fake_workspace):
    registry = client.model_registry
    registry.create_model("churn")
    spec = ml.HttpUrlSpec("https://hooks.example.com", authorization="Basic hush-hush", secret="hush-hush")
    registry.create_webhook([ml.RegistryWebhookEvent.MODEL_VERSION_CREATED], http_url_spec=spec, model_name="churn")
    assert "hush" not in str([api("GET 2.0/mlflow/registry-webhooks/list"), fake_workspace.journal.to_json()])
    registry.rename_model("churn", new_name="leavers")
    assert len(list(registry.list_webhooks(model_name="leavers"))) == 1
    assert list(registry.list_webhooks(events=[ml.RegistryWebhookEvent.COMMENT_CREATED])) == []
    registry.delete_model("leavers")
    assert list(registry.list_webhooks()) == []


def test_a_version_is_reviewed(client):
    registry = client.model_registry
    registry.create_model("churn")
    registry.create_model_version("churn", "dbfs:/models/churn")
    for stage in ("Staging", "Production"):
        registry.create_transition_request("churn", "1", stage)
    registry.reject_transition_request("churn", "1", "Production")
    assert [each.to_stage for each in registry.list_transition_requests("churn", "1")] == ["Staging"]
    with pytest.raises(errors.ResourceDoesNotExist):
        registry.approve_transition_request("churn", "1", "Production", archive_existing_versions=False)
    registry.approve_transition_request("churn", "1", "Staging", archive_existing_versions=False)
    assert registry.get_model_version("churn", "1").model_version.current_stage == "Staging"

    comment_id = registry.create_comment("churn", "1", "Good").comment.id
    assert registry.update_comment(comment_id, "Very good").comment.comment == "Very good"
    registry.delete_comment(comment_id)
    with pytest.raises(errors.ResourceDoesNotExist):
        registry.delete_comment(comment_id)


@pytest.mark.parametrize(("number", "count"), [(".5", 1), ("1.", 1), ("1e+2", 1), ("2.5e-2", 0), ("-1", 0)])
def test_a_filter_takes_a_number_in_any_form(client, experiment_id, number, count):
    run_id = client.experiments.create_run(experiment_id=experiment_id).run.info.run_id
    client.experiments.log_metric("loss", 0.25, 1, run_id=run_id)
    found = client.experiments.search_runs(experiment_ids=[experiment_id], filter=f"metrics.loss < {number}")
    assert len(list(found)) == count

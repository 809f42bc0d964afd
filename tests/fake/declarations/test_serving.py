"""Serving endpoints have a life cycle, keep no keys, and answer no query."""

import pytest
from databricks.sdk import errors
from databricks.sdk.service import serving

ENDPOINT = "2.0/serving-endpoints"
KEY = "sk-not-a-real-key"


def entity(version, **fields):
    return {"entity_name": "main.default.churn", "entity_version": version} | fields


def external(task="llm/v1/chat", **keys):
    return {"external_model": {"name": "gpt-4.1", "provider": "openai", "task": task, "openai_config": keys}}


def routes(**shares):
    return {"routes": [{"served_model_name": name, "traffic_percentage": share} for name, share in shares.items()]}


@pytest.fixture
def churn(api, fake_workspace):
    api(f"POST {ENDPOINT}", {"name": "churn", "config": {"served_entities": [entity("1")]}})
    fake_workspace.clock.advance("1s")


def test_a_waiter_sees_the_endpoint_become_ready(client):
    config = serving.EndpointCoreConfigInput.from_dict({"served_entities": [entity("1")]})
    waiter = client.serving_endpoints.create("churn", config=config)
    assert (waiter.response.state.ready.value, waiter.response.config) == ("NOT_READY", None)
    endpoint = waiter.result()
    assert (endpoint.state.ready.value, endpoint.pending_config) == ("READY", None)
    assert endpoint.config.served_models[0].model_version == "1"
    assert endpoint.config.traffic_config.routes == [serving.Route(100, "churn-1", "churn-1")]
    with pytest.raises(errors.ResourceAlreadyExists):
        client.serving_endpoints.create("churn", config=config)


def test_a_failed_update_leaves_the_old_config_serving(client, churn, fake_workspace):
    fake_workspace.scripts.add(match={"resource": "serving_endpoints"}, result="FAILED", error="No GPU", times=1)
    entities = [serving.ServedEntityInput.from_dict(entity("2"))]
    waiter = client.serving_endpoints.update_config("churn", served_entities=entities)
    with pytest.raises(errors.ResourceConflict):
        client.serving_endpoints.update_config("churn", served_entities=entities)
    with pytest.raises(errors.OperationFailed):
        waiter.result()
    endpoint = client.serving_endpoints.get("churn")
    assert (endpoint.state.ready.value, endpoint.config.served_entities[0].entity_version) == ("READY", "1")
    assert endpoint.pending_config.served_entities[0].state.deployment_state_message == "No GPU"

    client.serving_endpoints.update_config("churn", served_entities=entities)
    fake_workspace.clock.advance("1s")
    config = client.serving_endpoints.get("churn").config
    assert (config.config_version, config.served_entities[0].entity_version) == (2, "2")


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ({"served_entities": [entity("1"), entity("1")]}, "must be unique"),
        ({"served_entities": [entity("1", name="a b")]}, "name must"),
        ({"served_entities": [external()]}, "cannot change between"),
        ({"served_entities": [entity("1", name="a")], "traffic_config": routes(a=90)}, "add up to 100"),
        ({"traffic_config": routes(absent=100)}, "not a served entity"),
    ],
)
def test_a_config_that_cannot_be_is_refused(api, churn, config, problem):
    assert problem in api.refusal(f"PUT {ENDPOINT}/churn/config", config)
    valid = {"served_entities": [entity("1", name="a"), entity("2", name="b")], "traffic_config": routes(a=90, b=10)}
    assert api(f"PUT {ENDPOINT}/churn/config", valid)["pending_config"]["config_version"] == 2


def test_a_key_is_neither_given_back_nor_journalled(api, fake_workspace):
    raw = {"name": "chat", "config": {"served_entities": [external(openai_api_key=KEY)]}}
    assert "{{secrets/" in api.refusal(f"POST {ENDPOINT}", raw)
    keys = {"openai_api_key_plaintext": KEY, "openai_api_key": "{{secrets/keys/openai}}"}
    created = api(f"POST {ENDPOINT}", {"name": "chat", "config": {"served_entities": [external(**keys)]}})
    [served] = created["pending_config"]["served_entities"]
    assert served["name"] == "gpt-4-1"
    assert served["external_model"]["openai_config"] == {"openai_api_key": "{{secrets/keys/openai}}"}
    assert KEY not in str(fake_workspace.journal.to_json())


def test_tags_and_the_gateway_change_at_once(client, churn):
    endpoints = client.serving_endpoints
    endpoints.patch("churn", add_tags=[serving.EndpointTag("a", "1"), serving.EndpointTag("b", "2")])
    tags = endpoints.patch("churn", add_tags=[serving.EndpointTag("b", "3")], delete_tags=["a"]).tags
    endpoints.put_ai_gateway("churn", usage_tracking_config=serving.AiGatewayUsageTrackingConfig(enabled=True))
    [listed] = endpoints.list()
    assert listed.tags == tags == [serving.EndpointTag("b", "3")]
    assert listed.ai_gateway.usage_tracking_config.enabled


def test_a_query_is_not_served(client, churn, fake_workspace):
    with pytest.raises(errors.NotImplemented, match="/serving-endpoints/churn/invocations"):
        client.serving_endpoints.query("churn", inputs=[1])
    fake_workspace.journal.problems.clear()


@pytest.mark.parametrize("unit", ["provisioned_concurrency", "provisioned_throughput", "replicas"])
def test_a_range_to_scale_in_runs_upwards_from_zero(client, unit):
    def create(least, most):
        scaled = {"entity_name": "main.default.churn", f"min_{unit}": least, f"max_{unit}": most}
        config = serving.EndpointCoreConfigInput.from_dict({"name": "scaled", "served_entities": [scaled]})
        client.serving_endpoints.create("scaled", config=config)

    for least, most in [(-4, 4), (8, 4)]:
        with pytest.raises(errors.InvalidParameterValue, match=f"min_{unit}"):
            create(least, most)
    create(0, 4)

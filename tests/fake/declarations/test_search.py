"""Vector search and AI Search are two APIs on the same endpoints and indexes."""

import pytest
from databricks.sdk import errors
from databricks.sdk.service import vectorsearch

INDEX = "main.default.notes"
SPEC = {
    "source_table": "main.default.orders",
    "pipeline_type": "TRIGGERED",
    "embedding_source_columns": [{"name": "note", "embedding_model_endpoint_name": "embeddings"}],
}
REQUEST = {
    "name": INDEX,
    "endpoint_name": "documents",
    "primary_key": "id",
    "index_type": "DELTA_SYNC",
    "delta_sync_index_spec": SPEC,
}


@pytest.fixture(autouse=True)
def endpoint(client, fake_workspace):
    client.vector_search_endpoints.create_endpoint("documents", vectorsearch.EndpointType.STANDARD)
    fake_workspace.clock.advance("1s")


def test_an_index_becomes_ready_and_answers_no_query(client, api, fake_workspace):
    indexes = client.vector_search_indexes
    assert not api("POST 2.0/vector-search/indexes", REQUEST)["status"]["ready"]
    with pytest.raises(errors.InvalidParameterValue, match="not ready"):
        indexes.sync_index(INDEX)
    fake_workspace.clock.advance("1s")
    indexes.sync_index(INDEX)
    assert indexes.get_index(INDEX).status.detailed_state.value == "ONLINE_TRIGGERED_UPDATE"
    with pytest.raises(errors.NotImplemented):
        indexes.query_index(INDEX, ["id"], query_text="late")
    fake_workspace.journal.problems.clear()


def test_an_index_is_a_table_of_unity_catalog_whose_rows_are_not_served(client, api, fake_workspace):
    api("POST 2.0/vector-search/indexes", REQUEST)
    api.sql(f"GRANT SELECT ON TABLE {INDEX} TO `account users`")
    assert [table.full_name for table in client.tables.list("main", "default")] == [INDEX]
    tables = "SELECT table_name FROM main.information_schema.tables WHERE table_schema = 'default'"
    assert api.sql(tables) == [["notes"]]
    with pytest.raises(errors.NotImplemented, match="foreign table"):
        client.statement_execution.execute_statement(f"SELECT * FROM {INDEX}", fake_workspace.warehouse_id)
    fake_workspace.journal.problems.clear()
    client.vector_search_indexes.delete_index(INDEX)
    assert not client.tables.exists(INDEX).table_exists


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"endpoint_name": "absent"}, "404"),
        ({"name": "main.absent.notes"}, "404"),
        ({"name": "notes"}, "400"),
        ({"index_type": "DIRECT_ACCESS"}, "400"),
    ],
)
def test_an_index_that_cannot_be_is_refused(client, api, change, status):
    assert api.refusal("POST 2.0/vector-search/indexes", REQUEST | change).startswith(status)
    assert list(client.tables.list("main", "default")) == []


def test_ai_search_shows_the_same_objects(client, api, fake_workspace):
    api("POST 2.0/vector-search/indexes", REQUEST)
    [endpoint] = client.ai_search.list_endpoints(f"workspaces/{fake_workspace.workspace.id}")
    [index] = client.ai_search.list_indexes(endpoint.name)
    assert (endpoint.index_count, index.name) == (1, f"{endpoint.name}/indexes/{INDEX}")
    assert index.delta_sync_index_spec.embedding_source_columns[0].embedding_model_endpoint == "embeddings"
    with pytest.raises(errors.NotFound):
        client.ai_search.get_endpoint("workspaces/1/endpoints/documents")
    client.ai_search.delete_index(index.name)
    client.ai_search.delete_endpoint(endpoint.name)
    assert list(client.vector_search_endpoints.list_endpoints()) == []


def test_the_only_negative_target_is_the_one_that_clears_it(client):
    endpoints = client.vector_search_endpoints
    assert endpoints.patch_endpoint("documents", target_qps=5).scaling_info.requested_target_qps == 5
    with pytest.raises(errors.InvalidParameterValue, match="target_qps"):
        endpoints.patch_endpoint("documents", target_qps=-5)
    assert endpoints.patch_endpoint("documents", target_qps=-1).scaling_info is None

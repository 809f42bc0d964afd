"""A document that is also an object of Unity Catalog goes with that object."""

import pytest
from databricks.sdk.errors import NotFound
from databricks.sdk.service import vectorsearch

from declared import DeclaredApi, furnish
from fake_databricks.resources.registry import resource_of
from kept import KeptFake

INDEX = "main.default.order_notes"


def create_example(fake, name):
    furnish(fake)
    api = DeclaredApi(fake, resource_of(name))
    api.create(api.example())
    return api


def create_index(client):
    spec = vectorsearch.DirectAccessVectorIndexSpec(schema_json="{}")
    client.vector_search_endpoints.create_endpoint("documents", vectorsearch.EndpointType.STANDARD)
    client.vector_search_indexes.create_index(
        INDEX, "documents", "id", vectorsearch.VectorIndexType.DIRECT_ACCESS, direct_access_index_spec=spec
    )


@pytest.mark.parametrize(
    ("name", "catalog"),
    [
        ("vector_search_indexes", "main"),
        ("online_tables", "main"),
        ("synced_database_tables", "main"),
        ("mcp_services", "main"),
        ("features", "main"),
        ("quality_monitors", "main"),
        ("database_catalogs", "shop"),
        ("postgres_catalogs", "shop"),
        ("postgres_synced_tables", "shop"),
    ],
)
def test_a_forced_drop_deletes_the_documents_that_lay_in_the_catalog(fake_workspace, client, name, catalog):
    api = create_example(fake_workspace, name)
    client.catalogs.delete(catalog, force=True)
    assert api.collection.ids() == []


def test_a_drop_in_one_workspace_deletes_the_index_of_another_after_a_restart(tmp_path):
    with KeptFake(tmp_path) as fake:
        create_index(fake.client())
        fake.restart()
        account = fake.account
        other = fake.account_client().get_workspace_client(
            fake.account_client().workspaces.get(account.existing_workspace("other").id)
        )
        other.schemas.delete("main.default", force=True)
        with pytest.raises(NotFound):
            fake.client().vector_search_indexes.get_index(INDEX)


def test_deleting_an_index_spares_a_table_that_has_taken_its_name(client, api):
    create_index(client)
    client.schemas.update("main.default", new_name="earlier")
    client.schemas.create("default", "main")
    api.sql(f"CREATE TABLE {INDEX} (id INT)")
    client.vector_search_indexes.delete_index(INDEX)
    assert client.tables.exists(INDEX).table_exists
    assert list(client.tables.list("main", "earlier")) == []

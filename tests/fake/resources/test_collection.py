"""These tests hold what users rely on in the mechanism behind the plain services."""

import dataclasses

import pytest

from fake_databricks import Workspace
from fake_databricks.core.errors import ApiError
from fake_databricks.core.ids import Ids
from fake_databricks.core.state import State
from fake_databricks.resources.collection import Collection
from fake_databricks.services.resource_types import RESOURCE_TYPES

DOCUMENT_BY_INVENTORY_KIND = {
    "cluster": {"spark_version": "16.4.x-scala2.12", "node_type_id": "i3.xlarge"},
    "cluster policy": {"name": "small"},
    "instance pool": {"instance_pool_name": "warm", "node_type_id": "i3.xlarge"},
    "sql warehouse": {"name": "reporting", "cluster_size": "Small"},
    "pipeline": {"name": "bronze"},
    "repo": {"path": "/Repos/etl", "url": "https://example.com/etl.git", "provider": "gitHub"},
    "global init script": {"name": "proxy", "script": "YQ=="},
    "query": {"display_name": "tall"},
    "alert": {"display_name": "too tall", "query_id": "q", "condition": {"op": "GREATER_THAN"}},
    "dashboard": {"display_name": "towers"},
}
"""These are the kinds as they were released. The harness looks for leftovers by them."""


def collection_of_one(resource_type):
    workspace = Workspace()
    collection = Collection(State(), resource_type, workspace.identity, workspace.clock, Ids({}))
    collection.create(DOCUMENT_BY_INVENTORY_KIND[resource_type.inventory_kind])
    return collection


@pytest.mark.parametrize("resource_type", RESOURCE_TYPES.values(), ids=RESOURCE_TYPES)
def test_a_reworded_title_changes_messages_but_no_id_and_no_inventory_kind(resource_type):
    original = collection_of_one(resource_type)
    reworded = collection_of_one(dataclasses.replace(resource_type, title="Reworded thing"))

    [document] = original.all()
    assert reworded.all() == [document]
    assert list(reworded.inventory()) == [(resource_type.inventory_kind, str(document[resource_type.id_field]))]
    with pytest.raises(ApiError, match="Reworded thing absent does not exist"):
        reworded.get("absent")


def test_each_type_has_its_own_released_inventory_kind():
    kinds = [resource_type.inventory_kind for resource_type in RESOURCE_TYPES.values()]
    assert sorted(kinds) == sorted(DOCUMENT_BY_INVENTORY_KIND)

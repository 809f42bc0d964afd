"""Which resources still name what a change has removed."""

import pytest

from tofu_harness.check.removals import still_named
from tofu_harness.tofu.state import Resource


@pytest.mark.parametrize(
    ("removed", "values"),
    [
        (("volume", "main.sales.code"), {"library": [{"whl": "/Volumes/main/sales/code/a.whl"}]}),
        (("schema", "main.sales"), {"dbt_task": [{"catalog": "main", "schema": "sales"}]}),
        (("table", "main.sales.orders"), {"view_definition": "SELECT * FROM `main`.sales.Orders"}),
        (("secret", "keys/db"), {"spark_conf": {"a": "{{secrets/keys/db}}"}}),
    ],
)
def test_the_ways_to_name_an_object(removed, values):
    remaining = [Resource("a.b", "a", values, ())]

    assert list(still_named({removed}, set(), remaining)) == [("a.b", removed)]
    assert not list(still_named({removed}, {removed}, remaining))


@pytest.mark.parametrize("successor", [("notebook", "/Shared/load"), ("file", "/Shared/Load")])
def test_an_object_that_has_a_successor_of_its_name_is_not_removed(successor):
    remaining = [Resource("a.b", "a", {"path": successor[1]}, ())]

    assert not list(still_named({("notebook", "/Shared/Load")}, {successor}, remaining))

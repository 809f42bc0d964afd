"""Which new type of a column holds less than the old one."""

import pytest

from tofu_harness.tofu.losses import losses_in
from tofu_harness.tofu.plan import Change, Plan


@pytest.mark.parametrize(
    ("old", "new", "is_narrower"),
    [
        ("bigint", "INT", True),
        ("string", "int", True),
        ("double", "float", True),
        ("decimal(10,2)", "decimal(9,2)", True),
        ("decimal(10,2)", "decimal(10,3)", True),
        ("varchar(20)", "varchar(10)", True),
        ("int", "long", False),
        ("int", "integer", False),
        ("date", "string", False),
        ("decimal(10,2)", "decimal(12, 3)", False),
        ("varchar(10)", "varchar(20)", False),
    ],
)
def test_narrowing(old, new, is_narrower):
    before, after = ({"name": "t", "column": [{"name": "c", "type_text": each}]} for each in (old, new))
    change = Change("databricks_table.t", "databricks_table", "update", {}, before=before, after=after)

    messages = [loss.message for loss in losses_in(Plan({change.address: change}, {}))]

    assert messages == ([f"The table 't' narrows the column 'c' from {old} to {new.lower()}."] if is_narrower else [])


@pytest.mark.parametrize(
    ("kind", "values", "ending"),
    [
        ("pipeline", {"catalog": "main"}, "and loses the tables that it maintains."),
        ("pipeline", {"catalog": None}, None),
        ("registered_model", {}, "and loses its versions."),
        ("database_instance", {}, "and loses its databases."),
        ("catalog", {"connection_name": "erp", "force_destroy": True}, "kept elsewhere, and stays there."),
    ],
)
def test_what_goes_with_a_resource(kind, values, ending):
    change = Change("a.b", f"databricks_{kind}", "delete", {}, before={"name": "b"} | values)

    losses = losses_in(Plan({change.address: change}, {}))

    assert [loss.message.endswith(ending) for loss in losses] == ([True] if ending else [])

"""Which of the values that a plan marks become known secrets."""

from tofu_harness.tofu.sensitive import texts_of_plan


def plan_with_marked_options(resource_type):
    options = {"host": "db.example.com", "port": "5432", "pem": "hush"}
    change = {"before": None, "after": {"options": options}, "after_sensitive": {"options": True}}
    return {"resource_changes": [{"type": resource_type, "change": change}]}


def test_a_connections_address_is_no_secret_unless_a_sensitive_variable_gives_it():
    plan = plan_with_marked_options("databricks_connection")
    variable = {
        "variables": {"host": {"value": "db.example.com"}},
        "configuration": {"root_module": {"variables": {"host": {"sensitive": True}}}},
    }

    assert texts_of_plan(plan) == {"hush"}
    assert texts_of_plan(plan | variable) == {"hush", "db.example.com"}
    assert texts_of_plan(plan_with_marked_options("databricks_sql_table")) == {"hush", "db.example.com", "5432"}

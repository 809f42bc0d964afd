"""These tests check what a principal with a token of their own may see and do."""

import pytest
from databricks.sdk.errors import PermissionDenied

from support import Api

ANA = "ana@example.com"
pytestmark = pytest.mark.fake_workspace(
    users=[ANA],
    groups={"analysts": [ANA], "hr": ["admin@example.com"]},
    tokens={"admins-token": None, "anas-token": ANA},
)


@pytest.fixture
def ana(fake_workspace, api):
    api.sql("CREATE TABLE people AS SELECT * FROM VALUES ('Ana', 'EU', 10), ('Bo', 'US', 20) AS _(name, region, pay)")
    return Api(fake_workspace, "anas-token")


def grant_to_analysts(api, *grants):
    """Gives them these grants, and the two that let them into the default schema."""
    for grant in ("USE CATALOG ON CATALOG main", "USE SCHEMA ON SCHEMA default", *grants):
        api.sql(f"GRANT {grant} TO analysts")


def test_each_missing_grant_gets_the_real_refusal(fake_workspace, api, ana):
    with pytest.raises(PermissionDenied, match="User does not have USE CATALOG on Catalog 'main'"):
        fake_workspace.client(token="anas-token").tables.get("main.default.people")
    for privilege, kind, name in (
        ("USE CATALOG", "Catalog", "main"),
        ("USE SCHEMA", "Schema", "main.default"),
        ("SELECT", "Table", "main.default.people"),
    ):
        assert ana.sql("SELECT * FROM system.information_schema.tables") == []
        message = f"Insufficient privileges:\nUser does not have {privilege} on {kind} '{name}'. SQLSTATE: 42501"
        assert ana.sql_error("SELECT * FROM people") == f"[INSUFFICIENT_PERMISSIONS] {message}"
        api.sql(f"GRANT {privilege} ON {kind} {name} TO analysts")
    assert len(ana.sql("SELECT * FROM people")) == 2
    assert ana.sql("SHOW TABLES") == [["default", "people", "false"]]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM people",
        "INSERT INTO people SELECT * FROM people",
        "TRUNCATE TABLE people",
        "DROP TABLE people",
        "CREATE OR REPLACE TABLE people (a int)",
        "CREATE TABLE mine (a int)",
        "CREATE SCHEMA mine",
        "CREATE CATALOG mine",
        "ALTER TABLE people ALTER COLUMN pay DROP MASK",
        "ALTER TABLE people DROP ROW FILTER",
        "COMMENT ON TABLE people IS 'x'",
        "SET TAG ON TABLE people k",
        "GRANT MODIFY ON people TO analysts",
    ],
)
def test_a_reader_can_change_nothing(api, ana, statement):
    grant_to_analysts(api, "SELECT ON people")
    assert ana.sql_error(statement).startswith("[INSUFFICIENT_PERMISSIONS]")


def test_rest_and_the_control_routes_refuse_too(api, ana):
    grant_to_analysts(api, "SELECT ON people")
    assert "User is not an owner of Table" in ana.refusal("DELETE 2.1/unity-catalog/tables/main.default.people")
    assert ana.refusal("POST /_fake/reset").startswith("403")
    admins_statement_id = api.statement("SELECT * FROM people")["statement_id"]
    assert ana.refusal(f"GET 2.0/sql/statements/{admins_statement_id}").startswith("404")


def test_a_creator_owns_what_they_make(client, api, ana):
    grant_to_analysts(api, "CREATE TABLE ON SCHEMA default")
    ana.sql("CREATE TABLE mine AS SELECT 1 AS a")
    ana.sql("GRANT SELECT ON mine TO hr")
    assert client.tables.get("main.default.mine").owner == ANA
    for way_round in ("CREATE VIEW v AS SELECT * FROM people", "CREATE TABLE c CLONE people"):
        assert "INSUFFICIENT_PERMISSIONS" in ana.sql_error(way_round)


def test_masks_and_row_filters_hold_through_views_filters_and_a_replace(api, ana):
    api.sql("CREATE FUNCTION hide(pay int) RETURN IF(is_account_group_member('hr'), pay, 0)")
    api.sql("CREATE FUNCTION near(region string) RETURN region = 'EU' OR current_user() = 'admin@example.com'")
    api.sql("ALTER TABLE people ALTER COLUMN pay SET MASK hide")
    api.sql("ALTER TABLE people SET ROW FILTER near ON (region)")
    api.sql("CREATE OR REPLACE TABLE people AS SELECT * FROM people")
    api.sql("CREATE VIEW pay AS SELECT name, pay FROM people")
    grant_to_analysts(api, "SELECT ON pay")

    assert api.sql("SELECT * FROM pay") == [["Ana", "10"], ["Bo", "20"]]
    assert ana.sql("SELECT * FROM pay") == [["Ana", "0"]]
    assert ana.sql("SELECT * FROM pay WHERE pay = 10") == []
    assert "SELECT on Table 'main.default.people'" in ana.sql_error("SELECT * FROM people")
    masks = api.sql("SELECT column_name, mask_name FROM information_schema.column_masks")
    assert masks == [["pay", "main.default.hide"]]
    api.sql("DROP FUNCTION hide")
    assert "UNRESOLVED_ROUTINE" in ana.sql_error("SELECT * FROM pay")

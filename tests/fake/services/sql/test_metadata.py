"""These tests check that REST and SQL see one catalog."""

import json

import pytest
from databricks.sdk.errors import InvalidParameterValue
from databricks.sdk.service.catalog import EntityTagAssignment
from databricks.sdk.service.tags import TagPolicy, Value

pytestmark = pytest.mark.fake_workspace(groups=["analysts"])
MAPPED = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"


def tags(api, view):
    return sorted(" ".join(row[2:]) for row in api.sql(f"SELECT * FROM system.information_schema.{view}_tags"))


def test_ddl_show_and_describe(client, api):
    client.schemas.create("by_rest", "main")
    api.sql("CREATE SCHEMA IF NOT EXISTS by_sql COMMENT 'c'")
    api.sql("CREATE VOLUME by_sql.files")
    api.sql(
        "CREATE TABLE by_sql.t (a decimal(5,2) COMMENT 'A', b array<long>) PARTITIONED BY (a) TBLPROPERTIES (k = 'v')"
    )
    api.sql("ALTER SCHEMA by_sql OWNER TO analysts")
    assert client.schemas.get("main.by_sql").owner == "analysts"
    assert client.volumes.read("main.by_sql.files").name == "files"
    assert api.sql("SHOW SCHEMAS IN main LIKE 'by_*'") == [["by_rest"], ["by_sql"]]
    assert api.sql("SHOW TABLES IN by_sql") == [["by_sql", "t", "false"]]
    assert api.sql("SHOW TBLPROPERTIES by_sql.t ('k')") == [["k", "v"]]
    described = api.sql("DESCRIBE EXTENDED by_sql.t")
    assert described[:2] == [["a", "decimal(5,2)", "A"], ["b", "array<bigint>", None]]
    assert ["Provider", "delta", ""] in described
    as_json = json.loads(api.sql("DESCRIBE TABLE EXTENDED by_sql.t AS JSON")[0][0])
    assert as_json["columns"][1]["type"]["element_type"] == {"name": "bigint"}
    assert api.sql("DESCRIBE DETAIL by_sql.t")[0][7] == '["a"]'
    assert api.sql("SELECT column_name, ordinal_position, full_data_type FROM information_schema.columns") == [
        ["a", "0", "decimal(5,2)"],
        ["b", "1", "array<bigint>"],
    ]
    assert api.sql_error("DROP SCHEMA by_sql").startswith("[SCHEMA_NOT_EMPTY]")
    api.sql("DROP SCHEMA by_sql CASCADE")
    assert api.sql("SELECT * FROM information_schema.tables") == []


def test_grants(client, api):
    api.sql("CREATE TABLE t (a int)")
    api.sql("GRANT USE CATALOG, SELECT ON CATALOG main TO analysts")
    api.sql("GRANT MODIFY, APPLY TAG ON t TO `analysts`")
    assert [row[1:3] for row in api.sql("SHOW GRANTS ON TABLE t")] == [
        ["APPLY TAG", "TABLE"],
        ["MODIFY", "TABLE"],
        ["SELECT", "CATALOG"],
    ]
    api.sql("REVOKE ALL PRIVILEGES ON t FROM analysts")
    assert client.grants.get("table", "main.default.t").privilege_assignments == []
    assert "PRINCIPAL_DOES_NOT_EXIST" in api.sql_error("GRANT SELECT ON t TO admins")


def test_the_two_ways_to_set_a_tag(client, api):
    api.sql("CREATE TABLE t (a int)")
    client.entity_tag_assignments.create(
        EntityTagAssignment(entity_name="main.default.t", entity_type="tables", tag_key="k", tag_value="rest")
    )
    assert "ALREADY_EXISTS" in api.sql_error("SET TAG ON TABLE t k = again")
    assert "reserved" in api.sql_error("ALTER TABLE t SET TAGS ('fine' = '1', 'not-fine')")
    api.sql("ALTER TABLE t SET TAGS ('k' = 'it\\'s', 'bare')")
    api.sql("ALTER TABLE t UNSET TAGS ('absent')")
    api.sql("SET TAG ON COLUMN t.a pii = `e-mail`")
    assert tags(api, "table") == ["t bare ", "t k it's"]
    assert tags(api, "column") == ["t a pii e-mail"]
    api.sql("UNSET TAG ON COLUMN t.a pii")
    assert "NOT_FOUND" in api.sql_error("UNSET TAG ON COLUMN t.a pii")


def test_what_tags_and_grants_outlive(api):
    def tags_and_grants(name):
        return tags(api, "table") + tags(api, "column") + [row[1] for row in api.sql(f"SHOW GRANTS ON {name}")]

    def tag_and_grant(name):
        for statement in (
            f"SET TAG ON TABLE {name} k = v",
            f"SET TAG ON COLUMN {name}.a c = v",
            f"GRANT SELECT ON {name} TO analysts",
        ):
            api.sql(statement)

    api.sql("CREATE TABLE t (a int)")
    tag_and_grant("t")
    api.sql("CREATE OR REPLACE TABLE t AS SELECT 'x' AS a")
    api.sql("ALTER TABLE t RENAME TO u")
    assert tags_and_grants("u") == ["u k v", "u a c v", "SELECT"]
    api.sql("DROP TABLE u")
    api.sql("CREATE VIEW u AS SELECT 1 AS a")
    assert tags_and_grants("u") == []
    tag_and_grant("u")
    api.sql("ALTER VIEW u AS SELECT 2 AS a")
    assert tags_and_grants("u") == ["u k v", "u a c v", "SELECT"]
    api.sql("CREATE OR REPLACE VIEW u AS SELECT 3 AS a")
    assert tags_and_grants("u") == []


def test_tag_policies(client, api):
    client.tag_policies.create_tag_policy(TagPolicy("tier", values=[Value("gold"), Value("tin")]))
    api.sql("CREATE GOVERNED TAG pii")
    api.sql(f"CREATE TABLE t (a int, b int) {MAPPED}")
    with pytest.raises(
        InvalidParameterValue,
        match=r"Tag value x is not an allowed value for tag policy key tier. Allowed values: \[gold, tin\]",
    ):
        client.entity_tag_assignments.create(
            EntityTagAssignment(entity_name="main", entity_type="catalogs", tag_key="tier", tag_value="x")
        )
    assert "not an allowed value" in api.sql_error("ALTER TABLE t ALTER COLUMN a SET TAGS ('pii' = 'yes')")
    api.sql("ALTER TABLE t ALTER COLUMN a SET TAGS ('pii')")
    for statement in ("ALTER TABLE t DROP COLUMN a", "CREATE OR REPLACE TABLE t (b int)"):
        assert "CANNOT_DROP_TAGGED_COLUMN" in api.sql_error(statement)
    client.tag_policies.delete_tag_policy("pii")
    assert tags(api, "column") == ["t a pii "]
    api.sql("ALTER TABLE t DROP COLUMN a")
    assert client.tag_policies.update_tag_policy("tier", TagPolicy("tier"), "values").values == []


def test_tag_policies_are_listed_by_key(client):
    for key in "cadb":
        client.tag_policies.create_tag_policy(TagPolicy(key))
    client.tag_policies.delete_tag_policy("c")
    assert [policy.tag_key for policy in client.tag_policies.list_tag_policies(page_size=2)] == ["a", "b", "d"]

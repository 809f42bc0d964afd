"""The life of `fixtures/sites`, with real tofu."""

import shutil

import pytest
from databricks.sdk.service.catalog import EntityTagAssignment
from databricks.sdk.service.jobs import JobSettings

from support import FIXTURES
from tofu_harness import CheckFailed

V1, V2 = FIXTURES / "sites/v1", FIXTURES / "sites/v2"
TABLE = "main.towers.sites"
TAGS = ["databricks_entity_tag_assignment.schema", "databricks_entity_tag_assignment.table"]
TEXT = "One lapsed lease can strand a Tower, and its tenants!"


def test_create_replan_and_destroy(fake_workspace, tofu, either_tool):
    before = fake_workspace.workspace.inventory()
    module = tofu(V1, tofu=either_tool)
    assert module.apply(verify=False).counts == "+12 ~0 -0"
    assert len(fake_workspace.workspace.inventory() - before) == 12
    assert module.plan().empty
    module.destroy()
    assert module.state() == {}
    assert fake_workspace.workspace.inventory() == before


def test_tag_values_change_in_place(fake_workspace, client, api, tofu, either_tool, tmp_path):
    module = tofu(V1, tofu=either_tool)
    module.apply()
    api.sql(f"INSERT INTO {TABLE} VALUES (1, 'mast', 42.5)")
    table_id = client.tables.get(TABLE).table_id
    fake_workspace.journal.clear()

    plan = module.use(V2).apply()

    assert (plan.counts, plan.updated, plan.replaced) == ("+0 ~2 -0", TAGS, [])
    assert plan[TAGS[0]].attributes["tag_value"] == ("lapsed_lease_strands_a_tower", TEXT)
    writes = [(call.method, call.query, call.body["tag_value"]) for call in fake_workspace.journal.writes()]
    assert writes == [("PATCH", {"update_mask": "tag_value"}, TEXT)] * 2
    assert client.tables.get(TABLE).table_id == table_id
    assert api.sql(f"SELECT * FROM {TABLE}") == [["1", "mast", "42.5"]]

    rekeyed = shutil.copytree(V2, tmp_path / "rekeyed") / "main.tf"
    rekeyed.write_text(rekeyed.read_text().replace('"sensitivity"', '"secrecy"'))
    plan = module.use(rekeyed.parent).plan()
    assert (plan.counts, plan.replaced) == ("+1 ~0 -1", ["databricks_entity_tag_assignment.height"])
    assert plan[plan.replaced[0]].replace_paths == ("tag_key",)
    with pytest.raises(CheckFailed, match=r'tag_key: "sensitivity" -> "secrecy" \(forces replacement\)'):
        plan.expect("+0 ~1 -0")


def test_changes_behind_its_back_show_as_drift_and_are_mended(client, api, tofu):
    module = tofu(V1)
    module.apply()
    [job] = client.jobs.list()
    tag = EntityTagAssignment(entity_name=TABLE, entity_type="tables", tag_key="business_value", tag_value="none")
    client.entity_tag_assignments.update("tables", TABLE, "business_value", tag, "tag_value")
    client.jobs.update(job.job_id, new_settings=JobSettings(name="renamed"))
    api.sql(f"ALTER TABLE {TABLE} ALTER COLUMN kind COMMENT 'changed'")

    plan = module.apply()

    changed = [TAGS[1], "databricks_job.summarize", "databricks_sql_table.sites"]
    assert plan.updated == sorted(plan.drift) == changed
    assert plan.drift["databricks_job.summarize"].attributes["name"] == ("summarize sites", "renamed")
    assert client.jobs.get(job.job_id).settings.name == "summarize sites"
    assert client.tables.get(TABLE).columns[1].comment == "Rooftop, mast or monopole"
    assert client.entity_tag_assignments.get("tables", TABLE, "business_value").tag_value != "none"


def test_deletes_behind_its_back_show_as_drift_and_are_mended(fake_workspace, client, tofu):
    module = tofu(V1)
    module.apply()
    client.jobs.delete(next(client.jobs.list()).job_id)
    client.entity_tag_assignments.delete("schemas", "main.towers", "business_value")
    client.tables.delete(TABLE)

    plan = module.apply()

    # The table's grant and its two tags went with it.
    assert plan.counts == "+6 ~0 -0"
    assert {address: change.action for address, change in plan.drift.items()} == dict.fromkeys(plan.created, "delete")
    assert client.tables.exists(TABLE).table_exists and len(list(client.jobs.list())) == 1


def test_import(client, tofu):
    module = tofu(V1)
    module.apply()
    job_id, table_id = next(client.jobs.list()).job_id, client.tables.get(TABLE).table_id
    ids = {
        TAGS[0]: "schemas,main.towers,business_value",
        "databricks_job.summarize": str(job_id),
        "databricks_sql_table.sites": TABLE,
    }
    module.run("state", "rm", *ids)
    for address, import_id in ids.items():
        module.import_resource(address, import_id)

    plan = module.apply()

    # The service does not know which warehouse made a table, or which of its properties were asked for.
    assert plan.updated == ["databricks_sql_table.sites"] and plan.counts == "+0 ~1 -0"
    assert [job.job_id for job in client.jobs.list()] == [job_id]
    assert client.tables.get(TABLE).table_id == table_id

"""What a change takes away: data, columns, jobs and privileges."""

import pytest

from checkouts import found, reported, schema, table
from support import module, write

HOLDERS = """
resource "databricks_catalog" "c" { name = "c" }
resource "databricks_secret_scope" "keys" { name = "keys" }
resource "databricks_volume" "v" {
  catalog_name = "main"
  schema_name  = "default"
  name         = "v"
  volume_type  = "MANAGED"
}
resource "databricks_sql_table" "view" {
  catalog_name    = "main"
  schema_name     = "default"
  name            = "one"
  table_type      = "VIEW"
  view_definition = "SELECT 1 AS one"
  warehouse_id    = var.warehouse_id
}
"""


def job(address, name="nightly"):
    task = 'task {\n task_key = "a"\n condition_task {\n op = "EQUAL_TO"\n left = "1"\n right = "1"\n}\n}'
    return f'resource "databricks_job" "{address}" {{\n name = "{name}"\n {task}\n}}\n'


def change(folder, before, after, *flags, code=0):
    module(folder / "v1", *before)
    module(folder / "v2", *after)
    return reported("v1", "v2", *flags, cwd=folder, code=code)


def messages(report):
    return sorted(finding["message"] for finding in report["findings"])


def test_all_that_holds_data_is_named_where_it_stood(tmp_path):
    before = [schema(force_destroy=True), table("id"), HOLDERS, job("a"), job("b", "dropped"), job("c", "kept")]
    after = [job("renamed"), job("d", "kept"), "moved {\n from = databricks_job.c\n to = databricks_job.d\n}"]

    report = change(tmp_path, before, after)

    assert messages(report) == [
        "The catalog 'c' is destroyed. Without force_destroy, that fails if it holds anything.",
        "The job 'nightly' is destroyed and made again as databricks_job.renamed, and loses its id and its runs.",
        "The schema 'main.sales' is destroyed, and loses all that it holds.",
        "The secret scope 'keys' is destroyed, and loses its secrets.",
        "The table 'main.default.orders' is destroyed, and loses its rows.",
        "The volume 'main.default.v' is destroyed, and loses its files.",
    ]
    assert (report["findings"][0]["file"], report["findings"][0]["line"]) == ("v1/main.tf", 6)
    assert "The change loses data." in report["text"].splitlines()[-1]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (table("id"), ["loses the column 'total'."]),
        (table("id", "sum"), ["loses the column 'total': its values go to 'sum', in its place."]),
        (table("id", 'name = "total"\ntype = "int"\nnullable = false'), ["narrows the column 'total' to NOT NULL"]),
        (table("new", 'name = "id"\ntype = "INTEGER"', "total"), []),
        (
            table("id", "total").replace("  properties", '  partitions = ["id"]\n  properties'),
            ["because of partitions"],
        ),
    ],
    ids=["dropped", "renamed", "not null", "added", "replaced"],
)
def test_columns(tmp_path, after, expected):
    report = change(tmp_path, [table("id", "total")], [after], "--strict", code=1 if expected else 0)

    assert all(step["ok"] for step in report["steps"]), report["text"]
    assert len(report["findings"]) == len(expected)
    assert all(text in message for text, message in zip(expected, messages(report), strict=True))


def test_a_job_that_a_trigger_replaces_is_named(tmp_path):
    trigger = 'resource "terraform_data" "t" {{ input = {} }}'
    replaced = job("a").replace("\n task {", "\n lifecycle { replace_triggered_by = [terraform_data.t] }\n task {")

    report = change(tmp_path, [trigger.format(1), replaced], [trigger.format(2), replaced])

    assert found(report) == [("job-replaced", "databricks_job.a")]


def test_a_loss_that_is_allowed_is_no_finding_but_is_still_listed(tmp_path):
    flags = ("--strict", "--allow-data-loss", "--markdown", tmp_path / "out.md")

    report = change(tmp_path, [table("id", "total")], [table("id")], *flags)

    assert report["findings"] == [] and "Allowed by --allow-data-loss: The table" in report["text"]
    markdown = (tmp_path / "out.md").read_text()
    assert markdown.startswith("## ✅ Passed\n") and "loses the column 'total'.` in `v2`, which is allowed" in markdown


def test_who_gains_and_who_loses_which_privilege(tmp_path):
    def access(privileges, level, *more):
        return [
            schema(),
            job("a"),
            f"""
            resource "databricks_grant" "g" {{
              schema     = databricks_schema.sales.id
              principal  = "ann@example.com"
              privileges = {privileges}
            }}
            resource "databricks_permissions" "p" {{
              job_id = databricks_job.a.id
              access_control {{
                user_name        = "ann@example.com"
                permission_level = "{level}"
              }}
            }}""",
            *more,
        ]

    write(tmp_path, {"people.yaml": "users: [ann@example.com]"})
    before = access('["USE_SCHEMA", "SELECT"]', "CAN_VIEW")
    after = access('["USE_SCHEMA", "MODIFY"]', "CAN_MANAGE", schema("mine"), schema("hers", owner="ann@example.com"))

    report = change(tmp_path, before, after, "--workspace", "people.yaml")

    assert [step["details"] for step in report["steps"] if step["name"] == "apply"] == [
        [],
        [
            "ann@example.com gains CAN_MANAGE on job 'nightly'",
            "ann@example.com loses CAN_VIEW on job 'nightly'",
            "ann@example.com gains OWNER on schema 'main.hers'",
            "ann@example.com gains MODIFY on schema 'main.sales'",
            "ann@example.com loses SELECT on schema 'main.sales'",
        ],
    ]
    assert report["steps"][2]["privileges"][1] == {
        "principal": "ann@example.com",
        "on": "schema 'main.sales'",
        "change": "gains",
        "privileges": ["SELECT", "USE_SCHEMA"],
    }


def test_a_gain_is_not_hidden_by_a_namesake_that_has_it_already(tmp_path):
    def viewer(address):
        entry = 'access_control {\n group_name = "users"\n permission_level = "CAN_VIEW"\n}'
        return f'resource "databricks_permissions" "{address}" {{\n job_id = databricks_job.{address}.id\n {entry}\n}}'

    before = [job("a"), job("b"), viewer("a")]

    assert "users gains CAN_VIEW on job 'nightly'" in change(tmp_path, before, [*before, viewer("b")])["text"]


def test_a_job_whose_name_only_the_apply_tells_is_named(tmp_path):
    late = ['resource "terraform_data" "t" { input = "nightly" }', job("b", "${terraform_data.t.output}")]

    assert found(change(tmp_path, [job("a")], late)) == [("job-replaced", "databricks_job.a")]


def test_a_removed_block_loses_nothing_and_its_table_does_not_fail_the_destroy(tmp_path):
    orders = table("id").replace('"default"', "databricks_schema.sales.name")
    removed = "removed {\n from = databricks_sql_table.orders\n lifecycle { destroy = false }\n}"

    report = change(tmp_path, [schema(), orders], [schema(), removed], "--strict")

    assert report["steps"][-1]["details"] == ["dropped first, as a `removed` block left it: table main.sales.orders"]

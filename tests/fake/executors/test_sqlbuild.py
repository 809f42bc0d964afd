"""These tests run an unmodified `sqlbuild` on the warehouse, and check its plans and the rows that it leaves."""

import json

import pytest

from support import ROOT, command, write

SQB = ROOT / ".venv-sqlbuild/bin/sqb"
PROJECT = """
    name = "towers"
    adapter = "databricks"
    default_target = "dev"

    [connections.fake]
    server_hostname = "{DATABRICKS_SERVER_HOSTNAME}"
    http_path = "{DATABRICKS_HTTP_PATH}"
    token = "{DATABRICKS_TOKEN}"
    catalog = "main"

    [targets.dev]
    connection = "fake"
    database = "main"
    schema = "built"
"""
SOURCE = "sources: [{name: raw, description: Readings, database: main, schema: default, table: raw}]"
RAW = '__source("raw")'
FROM_RAW = "cursor_inputs (raw id)"


def model(query, *settings):
    cursor = ["incremental_strategy merge", "unique_key [id]", "cursor id", "cursor_type integer"]
    header = ['description "A model"']
    if "materialized table" not in settings:
        header += ["materialized incremental", *cursor]
    header += settings
    return f"MODEL (\n  {', '.join(header)},\n);\n\n{query}\n"


def function(body):
    return f'FUNCTION (\n  description "Scales",\n  arguments (x INT),\n  returns INT,\n);\n\n{body}\n'


class Project:
    def __init__(self, api, folder):
        self.api = api
        self.folder = folder

    def sqb(self, *arguments, code=0):
        done = command(
            SQB, "--no-color", *arguments, cwd=self.folder, HOME=str(self.folder), DO_NOT_TRACK="1", **self.api.fake.env
        )
        assert done.returncode == code, done.output
        return done

    def change(self, **files):
        for name, text in files.items():
            subfolder = "functions/sql" if name == "scale" else "models"
            write(self.folder, {f"{subfolder}/{name}.sql": text})

    def build(self, **files):
        """Changes these files and builds. It returns the reason that the plan gave for each model."""
        self.change(**files)
        plan = json.loads(self.sqb("plan", "--json").stdout)
        self.sqb("build")
        return {each["name"]: each["reason"] for each in plan["models"]}

    def values(self, name):
        return [int(value) for [value] in self.api.sql(f"SELECT value FROM built.{name} ORDER BY id")]


@pytest.fixture
def project(api, tmp_path):
    assert SQB.exists(), "run 'make test', which makes the environment that sqlbuild runs from"
    api.sql("CREATE TABLE raw AS SELECT * FROM VALUES (1, 1), (2, 2), (3, 3) AS _(id, value)")
    return Project(
        api, write(tmp_path, {"sqlbuild_project.toml": PROJECT.format(**api.fake.env), "sources/raw.yml": SOURCE})
    )


def test_a_new_or_replayed_upstream_does_not_replay_its_consumers(project):
    below = model('SELECT id, value FROM __ref("upper")', "replay_on_change full")
    project.build(upper=model(f"SELECT id, value FROM {RAW}", "replay_on_change full"), lower=below)

    reasons = project.build(
        fresh=model(f"SELECT id, value * 10 AS value FROM {RAW}", "materialized table"),
        upper=model('SELECT id, value FROM __ref("fresh")', "replay_on_change full"),
    )

    assert reasons == {"fresh": "first_run", "upper": "query_changed", "lower": "normal_incremental"}
    assert (project.values("upper"), project.values("lower")) == ([10, 20, 30], [1, 2, 30])


def test_a_changed_function_affects_its_direct_callers_only(project):
    caller = model(f'SELECT id, __udf("scale")(value) AS value FROM {RAW}', "replay_on_change full", FROM_RAW)
    project.build(
        scale=function("x * 2"),
        caller=caller,
        lower=model('SELECT id, value FROM __ref("caller")', "replay_on_change full"),
    )

    assert project.build(scale=function("x * 100")) == {"caller": "function_changed", "lower": "normal_incremental"}
    assert (project.values("caller"), project.values("lower")) == ([100, 200, 300], [2, 4, 300])


def test_a_rename_keeps_its_rows(project):
    project.build(old=model(f"SELECT id, value FROM {RAW}"))
    project.api.sql("INSERT OVERWRITE raw VALUES (4, 4)")
    (project.folder / "models/old.sql").unlink()

    assert project.build(new=model(f"SELECT id, value FROM {RAW}", "migrate_from old")) == {"new": "normal_incremental"}
    assert project.values("new") == [1, 2, 3, 4]


def test_a_protected_model_refuses_a_rebuild_that_it_did_not_ask_for(project):
    guarded = model(
        f'SELECT id, __udf("scale")(value) AS value FROM {RAW}', "replay_on_change full", FROM_RAW, "full_refresh false"
    )
    project.build(scale=function("x * 2"), guarded=guarded)
    project.change(scale=function("x * 100"))

    assert all("S203" in project.sqb(verb, code=1).output for verb in ("plan", "build"))
    assert project.values("guarded") == [2, 4, 6]

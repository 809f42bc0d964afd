"""The JSON Schema of the workspace file agrees with the loader, and never marks a file that the loader takes."""

import json
import random

import pytest
import yaml
from click.testing import CliRunner
from jsonschema import Draft7Validator

from fake_databricks import SetupError, Workspace
from fake_databricks.cli import main
from fake_databricks.control.workspace_file import SCHEMA_FILE, read_settings
from fake_databricks.persistence.header import header_for
from mutations import spoiled_document
from page_examples import PAGES, code_blocks
from support import ROOT, write
from workspace_schema.whole_file import render

SCHEMA = json.loads(SCHEMA_FILE.read_bytes())
VALIDATOR = Draft7Validator(SCHEMA)
MAX_BYTES = 64 * 1024
TOP = SCHEMA["properties"]
SCRIPT = TOP["scripts"]["items"]


def marks_in(document):
    return [f"{error.json_path}: {error.message[:200]}" for error in VALIDATOR.iter_errors(document)]


def is_read(source):
    try:
        read_settings(source)
    except SetupError:
        return False
    return True


def test_the_command_prints_a_valid_schema_that_is_current():
    printed = CliRunner().invoke(main, ["schema"]).stdout
    is_current = printed == render()
    assert is_current, "Run: PYTHONPATH=tools .venv/bin/python -m workspace_schema"
    Draft7Validator.check_schema(json.loads(printed))
    assert len(printed) < MAX_BYTES  # Users commit a copy.


@pytest.mark.parametrize(
    ("mapping", "with_an_unknown_key"),
    [
        (SCHEMA, "{'?': 1}"),
        (TOP["existing"], "existing: {'?': []}"),
        (TOP["jobs"]["items"], "jobs: [{'?': 1}]"),
        (TOP["faults"]["items"], "faults: [{'?': 1}]"),
        (SCRIPT, "scripts: [{'?': 1}]"),
        (SCRIPT["properties"]["match"], "scripts: [{match: {'?': 1}}]"),
        (SCRIPT["properties"]["attempts"]["items"], "scripts: [{attempts: [{'?': 1}]}]"),
        (SCHEMA["definitions"]["stage"]["anyOf"][1], "scripts: [{states: [{RUNNING: 1s, '?': 1}]}]"),
    ],
)
def test_the_keys_are_those_that_the_loader_offers_and_each_is_described(mapping, with_an_unknown_key):
    document = yaml.safe_load(with_an_unknown_key)
    with pytest.raises(SetupError, match="unknown key; use one of: ") as refusal:
        Workspace(document)
    offered = str(refusal.value).partition("use one of: ")[2].split(", ")
    assert mapping["properties"].keys() - {"$schema"} == set(offered)
    assert all(value["description"].endswith(".") for value in mapping["properties"].values())
    assert marks_in(document)


def test_no_workspace_file_of_the_project_is_marked(tmp_path):
    blocks = {
        f"{page.stem}-{block.offset}.{block.language}": block.text
        for page in PAGES
        for block in code_blocks(page)
        if block.language in ("yaml", "json")
    }
    folders = (write(tmp_path, blocks), ROOT / "fixtures", ROOT / "examples")
    for folder in folders:
        files = [file for file in folder.rglob("*") if file.suffix in (".yaml", ".yml", ".json") and is_read(file)]
        assert files
        for file in files:
            assert marks_in(yaml.safe_load(file.read_bytes())) == [], file


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{cloud: null, users: null, existing: {clusters: null}, scripts: [null, {result: null}]}",
        "{strict: 'TRUE', page_size: '5', region: 7, users: [true], sql_time_limit: 1h 30.5m}",
        "{groups: [analysts], tokens: [a-token], ignore: [pool-name-length, Pool-Name-Length]}",
        "faults: [{route: 'get /api/2.2/jobs/*', status: '503'}, {route: '* *', delay: 5ms}]",
        "existing: {clusters: [{cluster_name: a, num_workers: 2, not_in_the_sdk: {a: b}}], repos: [{id: 7}]}",
        "existing: {pipelines: [{spec: {name: a}}, {pipeline_id: b}], jobs: [{settings: {name: a}}]}",
        "existing: {users: [{user_name: a@b.c}], groups: [{displayName: g}], grants: [{securable_type: METASTORE}]}",
        "existing: {tables: [{full_name: a.b.c}, {catalog_name: a, schema_name: b, name: d}], secrets: [{name: s}]}",
    ],
)
def test_an_unusual_spelling_is_taken_by_both(text):
    document = yaml.safe_load(text)
    Workspace(document)
    assert marks_in(document) == []


def test_a_spoiled_file_that_is_still_read_is_not_marked():
    every_key = yaml.safe_load((ROOT / "fixtures/fuzzing/workspace.yaml").read_bytes())
    del every_key["jobs"]  # Reading the settings does not check a job.
    chance = random.Random(0)
    still_read = list(filter(is_read, (spoiled_document(every_key, chance) for _ in range(300))))
    assert still_read
    for document in still_read:
        assert marks_in(document) == []


@pytest.mark.parametrize(
    "text",
    [
        "[main]",
        "catalog: [main]",
        "catalogs: main",
        "cloud: AWS",
        "strict: maybe",
        "page_size: 0",
        "task_limit: many",
        "sql_time_limit: 30",
        "users: [{name: ana}]",
        "groups: {analysts: admin@example.com}",
        "ignore: [pool-name-lenght]",
        "ignore: [request-shape]",
        "jobs: [{name: nightly}]",
        "scripts: {result: FAILED}",
        "scripts: [{result: FAILURE}]",
        "scripts: [{match: {resource: jobs}}]",
        "scripts: [{states: [DONE]}]",
        "scripts: [{states: [{RUNNING: 5 minutes}]}]",
        "scripts: [{states: [{PENDING: 1s, RUNNING: 1s}]}]",
        "scripts: [{attempts: [{times: 2}]}]",
        "scripts: [{function: main}]",
        "faults: [{status: 500}]",
        "faults: [{route: GET jobs/list}]",
        "faults: [{route: jobs/list, status: 500}]",
        "faults: [{route: GET jobs/list, status: 200}]",
        "existing: {cluster: []}",
        "existing: {clusters: {cluster_id: a}}",
        "existing: {clusters: [{id: a}]}",
        "existing: {catalogs: [sales]}",
        "existing: {tables: [{name: orders}]}",
        "existing: {external_locations: [{comment: lake}]}",
        "existing: {users: [{name: ana}]}",
        "existing: {workspace: [{path: /a, object_type: FOLDER}]}",
        "existing: {secrets: [{scope: a, key: b, string_value: c}]}",
        "existing: {jobs: [{job_id: 1, name: a}]}",
    ],
)
def test_a_typical_mistake_is_refused_by_both(text, tmp_path):
    with pytest.raises(SetupError):
        Workspace(write(tmp_path, {"workspace.yaml": text}) / "workspace.yaml")
    assert marks_in(yaml.safe_load(text))


def test_naming_the_schema_changes_nothing_that_a_store_keeps(tmp_path):
    document = {"$schema": "workspace.schema.json", "cloud": "gcp"}
    file = write(tmp_path, {"workspace.json": json.dumps(document)}) / "workspace.json"
    assert header_for(file, execute=False) == header_for({"cloud": "gcp"}, execute=False)
    assert marks_in(document) == []

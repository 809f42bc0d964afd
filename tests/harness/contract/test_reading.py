"""These tests read a contract and compile it."""

import json
import re

import pytest
import yaml

from contracts import build, contract, document, expose
from fake_databricks import SetupError
from support import write
from tofu_harness import load_contract
from tofu_harness.contract.cron import to_quartz
from tofu_harness.contract.model import Column
from tofu_harness.contract.module import compile_contract
from tofu_harness.contract.residency import findings


def compiled(path):
    return compile_contract(load_contract(path))


def resources(path, kind):
    return json.loads(compiled(path)["main.tf.json"])["resource"][f"databricks_{kind}"]


def columns(*entries):
    return [expose(contract={"schema": [{"name": "a", "type": "int"} | entry for entry in entries]})]


def test_however_it_is_saved_the_module_is_the_same(tmp_path):
    clean = contract(tmp_path / "clean", name="Türme – 塔")
    text = (clean / "contract.fluid.yaml").read_text(encoding="utf-8")
    for name, content in {
        "Contract.Fluid.YAML": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "contract.fluid.yml": text.encode("utf-16"),
        "contract.fluid.json": json.dumps(yaml.safe_load(text)).encode("utf-8-sig"),
    }.items():
        folder = write(tmp_path / f"with {name}", {name: content, "dbt/dbt_project.yml": "name: towers\n"})
        assert compiled(folder) == compiled(clean)


def test_a_column_is_of_the_class_that_was_released_as_column(tmp_path):
    [table] = load_contract(contract(tmp_path)).exposes
    assert isinstance(table.columns[0], Column)


def test_tag_values_are_as_written(tmp_path):
    labels = (
        "labels: {Cost-Centre: ' A, b ', on: True, off: false, version: 1.10, zip: 007, nothing: null, empty: ''}\n"
    )
    path = contract(tmp_path) / "contract.fluid.yaml"
    path.write_text(path.read_text() + labels + "sovereignty: {dataResidency: true}\n")
    [table] = load_contract(path).exposes
    assert table.schema_tags == {
        "cost_centre": "A, b",
        "on": "True",
        "off": "false",
        "version": "1.10",
        "zip": "007",
        "empty": "",
        "fluid_residency": "true",
    }
    assert table.table_tags == table.schema_tags | {"fluid_product_id": "towers"}


def test_a_schema_of_two_tables_carries_the_tags_that_they_share(tmp_path):
    tables = [expose(table="a", labels={"tier": "gold"}), expose(table="b")]
    tags = resources(contract(tmp_path, labels={"tier": "tin", "team": "x"}, exposes=tables), "entity_tag_assignment")
    assert {name: tag["tag_value"] for name, tag in tags.items() if "fluid" not in name} == {
        "main-gold-team": "x",
        "main-gold-a-team": "x",
        "main-gold-b-team": "x",
        "main-gold-a-tier": "gold",
        "main-gold-b-tier": "tin",
    }


def test_credentials_hidden_files_links_and_output_are_not_uploaded(tmp_path):
    names = ("Profiles.yml", "ci/profiles.yml", ".env", ".git/config", "target/x", "models/a b.sql", "models/a_b.sql")
    write(contract(tmp_path), {f"dbt/{name}": "" for name in names})
    (tmp_path / "dbt/link.sql").symlink_to(tmp_path / "contract.fluid.yaml")
    sources = sorted(file["source"] for file in resources(tmp_path, "workspace_file").values())
    assert sources == [f"dbt/summarize/{name}" for name in ("dbt_project.yml", "models/a b.sql", "models/a_b.sql")]


def test_retries_and_the_timeout_are_the_tasks(tmp_path):
    execution = {"retries": {"maxAttempts": 3, "initialDelay": "5m"}, "runtime": {"timeout": "PT1H"}}
    [task] = resources(contract(tmp_path, builds=[build(execution=execution)]), "job")["summarize"]["task"]
    assert (task["max_retries"], task["min_retry_interval_millis"], task["timeout_seconds"]) == (2, 300_000, 3600)


@pytest.mark.parametrize(
    ("cron", "quartz"),
    [
        ("*/15 2-4 * * *", "0 */15 2-4 * * ?"),
        ("0 3 1 1 *", "0 0 3 1 1 ?"),
        ("0 3 * * 0", "0 0 3 ? * SUN"),
        ("0 3 * * 5-7", "0 0 3 ? * SUN,FRI,SAT"),
        ("0 3 * jan mon-wed,6", "0 0 3 ? JAN MON,TUE,WED,SAT"),
        ("0 3 * * fri-mon", "0 0 3 ? * SUN,MON,FRI,SAT"),
        ("0 3 * * 3/2", "0 0 3 ? * SUN,WED,FRI"),
        ("0 3 * * */2", "0 0 3 ? * SUN,TUE,THU,SAT"),
    ],
)
def test_cron_becomes_quartz(cron, quartz):
    assert to_quartz(cron) == quartz


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"fluidVersion": "0.5.7"}, "fluidVersion: '0.5.7' is not supported"),
        ({"id": None}, "id: is required"),
        ({"id": "../x"}, "id: must be"),
        ({"exposes": "x"}, "exposes: must be a list"),
        ({"sovereignity": {}}, "did you mean 'sovereignty'"),
        (
            {"sovereignty": {"deniedRegions": ["US-WEST-2"]}},
            "sovereignty.deniedRegions[0]: 'US-WEST-2' is not a region",
        ),
        ({"labels": {"a-b": "1", "A_b": "2"}}, "labels.A_b: [databricks-tag-collision]"),
        ({"labels": {f"k{number}": "v" for number in range(50)}}, "exposes[0]: [databricks-tags-too-many] 51"),
        ({"lifecycle": {"retention": "P30D"}}, "lifecycle.retention: promises a protection"),
        ({"exposes": [expose(policy={"privacy": {"masking": [{}]}})]}, "policy.privacy.masking: promises"),
        ({"exposes": [expose(policy={"privacy": {"rowLevelPolicy": "x"}})]}, "rowLevelPolicy: promises"),
        ({"exposes": [expose(policy={"authz": {"columnRestrictions": [{}]}})]}, "columnRestrictions: promises"),
        ({"exposes": [expose(binding={"platform": "gcp"})]}, "binding.platform: 'gcp' is not supported"),
        (
            {"exposes": [expose(schema="a`b")]},
            "location.schema: the Databricks provider cannot carry the character '`'",
        ),
        ({"exposes": [expose(), expose()]}, "exposes[1]: 'summary' is given twice"),
        ({"exposes": columns({"type": "text"})}, "schema[0].type: 'text' is not a Databricks SQL type"),
        ({"exposes": columns({"type": "int); DROP TABLE x"})}, "is not a Databricks SQL type"),
        ({"exposes": columns({"description": "a\\b"})}, "schema[0].description: the Databricks provider cannot carry"),
        ({"exposes": columns({}, {"name": "A"})}, "'A' is given twice"),
        ({"builds": [build(engine="spark")]}, "builds[0].engine: 'spark' is not supported"),
        ({"builds": [build(repository="absent")]}, "holds no dbt_project.yml"),
        ({"builds": [build(repository="a" * 300)]}, "File name too long"),
        ({"builds": [build(outputs=["sumary"])]}, "did you mean 'summary'"),
        ({"builds": [build(properties={"model": "a; rm"})]}, "properties.model: must be the name of one dbt model"),
        ({"builds": [build(execution={"trigger": {"cron": "0 3 1 * 1"}})]}, "day of month and day of week at once"),
        ({"builds": [build(execution={"trigger": {"cron": "0 25 * * *"}})]}, "trigger.cron: '0 25 * * *'"),
        ({"builds": [build(execution={"trigger": {"cron": "0 3 * * *", "timezone": "Mars"}})]}, "trigger.timezone"),
    ],
)
def test_a_refusal_names_the_file_and_the_field(tmp_path, changes, said):
    with pytest.raises(SetupError, match=rf"contract\.fluid\.yaml: .*{re.escape(said)}"):
        load_contract(contract(tmp_path, **changes))


def places(value):
    """Yields every mapping or list in a document, once with each of its keys."""
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list):
        keys = range(len(value))
    else:
        return
    for key in keys:
        yield value, key
        yield from places(value[key])


def test_a_wrong_type_anywhere_is_a_message_and_never_a_crash(tmp_path):
    whole = json.loads(json.dumps(document(labels={"a": "b"}, sovereignty={"allowedRegions": ["a"]})))
    path = contract(tmp_path) / "contract.fluid.yaml"
    refused = 0
    for holder, key in list(places(whole)):
        original = holder[key]
        for wrong_value in (None, "", [], [[]], {"a": {}}, "\0", -1):
            holder[key] = wrong_value
            path.write_text(yaml.safe_dump(whole))
            try:
                compiled(path)
            except SetupError:
                refused += 1
        holder[key] = original
    assert refused > 100


@pytest.mark.parametrize(
    ("rules", "region", "blocks"),
    [
        ({"jurisdiction": "EU"}, "westeurope", []),
        ({"jurisdiction": "EU"}, "eu-west-2", [True]),
        ({"jurisdiction": "EU"}, "mars-1", [True]),
        ({"jurisdiction": "EU"}, None, [True]),
        ({"jurisdiction": "EU", "enforcementMode": "audit"}, "us-east-1", [False]),
        ({"allowedRegions": ["a"], "enforcementMode": "advisory"}, "b", [False]),
        ({"deniedRegions": ["a"], "enforcementMode": "audit"}, "a", [True]),
        (None, None, []),
    ],
)
def test_residency(tmp_path, rules, region, blocks):
    path = contract(tmp_path, sovereignty=rules, exposes=[expose(binding={"location": {"region": region}})])
    assert [finding.blocks for finding in findings(load_contract(path))] == blocks

"""These tests cover `tofu-harness plan`, and what `apply` provisions and refuses."""

import json
import threading

import pytest
from werkzeug.serving import make_server

from contracts import COLUMNS, contract, expose
from fake_databricks import FakeDatabricks, create_app
from support import FIXTURES, SCHEMA, check, module
from tofu_harness import Cli

SUMMARY = FIXTURES / "contracts/sites-summary"


def located(region):
    return [expose(binding={"location": {"region": region}})]


def test_slugs_become_text_in_place(fake_workspace, client, apply):
    apply(SUMMARY / "v1")
    fake_workspace.journal.clear()
    assert "Plan: +0 ~2 -0" in apply(SUMMARY / "v2/contract.fluid.yaml")
    assert [call.method for call in fake_workspace.journal.writes()] == ["PATCH"] * 2
    assert {
        tag.tag_key: tag.tag_value for tag in client.entity_tag_assignments.list("schemas", "main.towers_gold")
    } == {
        "business_value": "One lapsed lease can strand a Tower, and its tenants!",
        "fluid_classification": "internal",
        "fluid_jurisdiction": "EU",
        "fluid_regulation": "GDPR, NIS2",
    }


def test_check_takes_contracts():
    done = check(SUMMARY / "v1", SUMMARY / "v2", "--expect", "+21 ~0 -0", "--expect", "+0 ~2 -0", "--build")
    assert done.returncode == 0 and done.stdout.count("summarize: SUCCESS") == 2, done.output


def test_a_value_that_is_too_long_is_refused_before_tofu_starts(apply, tmp_path):
    output = apply(contract(tmp_path, labels={"long": "x" * 257}), "amend", "--tofu", "absent-tofu", code=2)
    assert "labels.long: [databricks-tag-value-too-long] 257 characters" in output


@pytest.mark.fake_workspace(groups=["a ${b}"], users=["ana@example.com"])
def test_a_contracts_text_stays_text(client, tofu, tmp_path):
    text = """${var.x} $${y} $$${z} %{if} %%{ "q" 'it' é– $"""
    column = {"name": "a b${c}", "type": "MAP<String, LONG>", "description": f"{text}\nmore", "sensitivity": text}
    table = expose(
        description=text,
        contract={"schema": [column]},
        policy={"authz": {"readers": ["group:a ${b}"], "writers": ["user:Ana@Example.com"]}},
    )
    tofu(contract(tmp_path, labels={"Größe-1": f"{text} \\n\\"}, exposes=[table], builds=[])).apply()

    stored = client.tables.get("main.gold.summary")
    tags = client.entity_tag_assignments
    assert (stored.comment, stored.columns[0].comment) == (text, column["description"])
    assert tags.get("tables", stored.full_name, "größe_1").tag_value == f"{text} \\n\\"
    assert tags.get("columns", f"{stored.full_name}.{column['name']}", "fluid_sensitivity").tag_value == text
    grants = client.grants.get("table", stored.full_name).privilege_assignments
    assert {each.principal: each.privileges[0].value for each in grants} == {
        "a ${b}": "SELECT",
        "ana@example.com": "MODIFY",
    }


def test_a_blocked_residency_writes_no_plan(fake_workspace, cli, apply, tmp_path):
    path = contract(tmp_path, sovereignty={"deniedRegions": ["eu-central-1"]}, exposes=located("eu-central-1"))
    plan = ("tofu-harness", "plan", path, "--out", "plan.json")

    blocked = cli.run(*plan)
    assert blocked.exit_code == 1 and "sovereignty_violation" in blocked.stderr
    assert "exposes[summary]: eu-central-1 is in deniedRegions [eu-central-1]" in blocked.stderr
    assert not (tmp_path / "plan.json").exists() and len(fake_workspace.journal) == 0

    skipped = cli.run(*plan, "--no-check-sovereignty")
    assert skipped.exit_code == 0 and "sovereignty_check_skipped" in skipped.stderr
    written = json.loads((tmp_path / "plan.json").read_text())
    assert (written["counts"], written["provider"]) == ("+5 ~0 -0", str(cli.provider))
    assert "sovereignty_violation" in apply(path, code=1) and "sovereignty_violation" in check(path).stdout
    assert fake_workspace.journal.writes() == []


def test_a_residency_that_does_not_block_is_silent_unless_asked(cli, tmp_path):
    rules = {"jurisdiction": "US", "enforcementMode": "advisory"}
    plan = ("tofu-harness", "plan", contract(tmp_path, sovereignty=rules, exposes=located("eu-central-1")))
    quiet = cli.run(*plan)
    asked = cli.run(*plan, "--check-sovereignty")
    assert quiet.exit_code == asked.exit_code == 0
    assert "overeignty" not in quiet.output and "lies in EU, and the jurisdiction is US" in asked.stdout


def test_a_region_that_is_not_the_metastores_fails_the_plan(cli, tmp_path):
    done = cli.run("tofu-harness", "plan", contract(tmp_path, exposes=located("eu-west-1")))
    assert done.exit_code == 1 and "region eu-west-1, but the metastore is in eu-central-1" in done.stderr


def test_changes_and_data_loss_must_be_allowed(api, apply, tmp_path):
    def version(**changes):
        return contract(tmp_path, builds=[], exposes=[expose(**changes)])

    apply(version(), "create-only")
    api.sql("INSERT INTO gold.summary VALUES ('mast', 1)")
    narrower = version(contract={"schema": COLUMNS[1:]})
    assert "create-only refuses" in apply(narrower, "create-only", code=1)
    assert "loses the column kind" in apply(narrower, code=1)
    assert api.sql("SELECT * FROM gold.summary") == [["mast", "1.0"]]
    apply(narrower, "amend", "--allow-data-loss")
    assert api.sql("SELECT * FROM gold.summary") == [["1.0"]]
    assert "databricks_sql_table.main-gold-summary is dropped" in apply(version(table="other"), code=1)


def test_state_is_refused_for_another_workspace_provider_or_product(apply, tmp_path):
    path = contract(tmp_path / "a", builds=[])
    flags = ("--state-dir", tmp_path / "my state")
    apply(path, "amend", *flags)
    state = (tmp_path / "my state/terraform.tfstate").read_bytes()

    assert "another product" in apply(contract(tmp_path / "b", id="other"), "amend", *flags, code=2)
    with FakeDatabricks() as other:
        assert "another workspace" in Cli(other).run("tofu-harness", "apply", path, *flags).stderr
    owner = tmp_path / "my state/deployment.json"
    stored = json.loads(owner.read_text())
    assert list(stored) == ["format", "workspace", "provider", "product", "environment"]
    other_provider = "official" if stored["provider"] == "builtin" else "builtin"
    owner.write_text(json.dumps(stored | {"provider": other_provider}))
    assert "another provider" in apply(path, "amend", *flags, code=2)
    assert (tmp_path / "my state/terraform.tfstate").read_bytes() == state


def test_two_applies_at_once_take_turns(fake_workspace, cli, tmp_path):
    fake_workspace.faults.add(route="POST unity-catalog/schemas", delay="2s")
    arguments = ("tofu-harness", "apply", contract(tmp_path))
    with cli.start(*arguments) as one, cli.start(*arguments) as other:
        both = [one.wait(), other.wait()]
    assert sorted((done.exit_code, done.stdout.splitlines()[-1]) for done in both) == [
        (0, "Applied: +0 ~0 -0"),
        (0, "Applied: +5 ~0 -0"),
    ]


def test_a_plain_module_is_applied_and_built(client, apply, tmp_path):
    assert "SUCCESS" in apply(FIXTURES / "sites/v1", "amend-and-build")
    assert [run.run_name for run in client.jobs.list_runs()] == ["summarize sites"]
    assert "the state is empty" in apply(module(tmp_path), "amend-and-build", code=1)


def test_a_workspace_that_is_not_a_fake_takes_the_official_provider(fake_workspace, client, cli, apply, tmp_path):
    """The fake's API without its own routes is all that the CLI can know of a real workspace."""
    app = create_app(fake_workspace.workspace)

    def public_api(environ, start_response):
        if environ["PATH_INFO"].startswith("/_fake"):
            start_response("404 Not Found", [])
            return []
        return app(environ, start_response)

    with make_server("127.0.0.1", 0, public_api, threaded=True) as server:
        threading.Thread(target=server.serve_forever).start()
        host = {"DATABRICKS_HOST": f"http://127.0.0.1:{server.port}"}
        try:
            assert "takes the official provider" in apply(
                contract(tmp_path), "amend", "--provider", "builtin", code=2, **host
            )
            if cli.provider.kind == "official":
                assert "SUCCESS" in apply(tmp_path, "amend-and-build", **host)
                assert client.tables.exists("main.gold.summary").table_exists
                with_backend = module(tmp_path / "own", SCHEMA, 'terraform {\n backend "local" {}\n}')
                assert "sets its own backend" in apply(with_backend, code=2, **host)
        finally:
            server.shutdown()


def test_a_missing_setting_is_named(apply, tmp_path):
    for name in ("DATABRICKS_HOST", "DATABRICKS_WAREHOUSE_ID"):
        assert f"{name} is not set" in apply(contract(tmp_path), code=2, **{name: ""})

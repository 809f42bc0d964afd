"""These tests hold the fake and the built-in provider to what the official provider was recorded doing."""

import pytest

import coverage_page
from fake_databricks import FakeDatabricks
from recording.comparison import differences
from recording.exchanges import send
from recording.player import play
from recording.scenario import BUILT_IN, FOLDER, all_scenarios, load
from tofu_harness.provider.choice import RECORDED_VERSION


def for_each_scenario(scenarios):
    return pytest.mark.parametrize("scenario", scenarios, ids=lambda scenario: scenario.path.stem)


@for_each_scenario(all_scenarios())
def test_the_fake_answers_as_it_did(scenario):
    with FakeDatabricks(scenario.workspace) as fake:
        for record in scenario.recorded():
            assert record["provider"] == f"the official provider {RECORDED_VERSION}"
            for exchange in record.get("outside", []) + record["requests"]:
                assert send(fake, exchange) == exchange, record["step"]


@for_each_scenario([scenario for scenario in all_scenarios() if scenario.is_for_both_providers])
def test_the_builtin_provider_plans_and_writes_as_recorded(scenario):
    assert differences(scenario.recorded(), play(scenario, "builtin")) == []


def test_a_difference_is_noticed():
    scenario = all_scenarios()[0]
    changed = scenario.recorded()
    write = next(exchange for exchange in changed[0]["requests"] if exchange["method"] == "POST")
    write["body"]["extra"] = 1
    changed[0]["plan"].popitem()
    lines = differences(scenario.recorded(), changed)
    assert any("/writes/" in line for line in lines)
    assert any("/plan/" in line for line in lines)


NEVER_UPDATED = {
    "secret_scope",
    "secret",
    "secret_acl",
    "library",
    "group_member",
    "token",
    "dbfs_file",
    "workspace_binding",
}
NEVER_IMPORTED = {"library"}


def test_every_resource_is_recorded_through_its_whole_life():
    recorded = coverage_page.recorded_steps()
    assert recorded.keys() >= BUILT_IN
    for type_name, steps in recorded.items():
        if type_name.startswith("data."):
            continue
        short_name = type_name.removeprefix("databricks_")
        wanted = {"create", "drift", "delete"}
        if short_name not in NEVER_UPDATED:
            wanted.add("update")
        if short_name not in NEVER_IMPORTED:
            wanted.add("import")
        assert steps >= wanted, type_name


@pytest.mark.parametrize("name", ["access", "lakehouse", "team"])
def test_a_teams_module_never_drifts(name):
    for record in load(FOLDER / f"{name}.yaml").recorded():
        assert not record.get("next_plan"), record["step"]
        assert not any(key.endswith("errors") for key in record), record["step"]


def test_the_coverage_page_is_current():
    assert coverage_page.render() == coverage_page.TARGET.read_text()

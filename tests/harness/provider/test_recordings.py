"""Both sides are held to what the official provider was recorded doing."""

import pytest

import coverage_page
from fake_databricks import FakeDatabricks
from recording.comparison import differences
from recording.exchanges import send
from recording.player import play
from recording.scenario import BUILT_IN, FOLDER, all_scenarios, load
from tofu_harness.provider.choice import RECORDED_VERSION


def each(scenarios):
    return pytest.mark.parametrize("scenario", scenarios, ids=lambda scenario: scenario.path.stem)


@each(all_scenarios())
def test_the_fake_answers_as_it_did(scenario):
    with FakeDatabricks(scenario.workspace) as fake:
        for record in scenario.recorded():
            assert record["provider"] == f"the official provider {RECORDED_VERSION}"
            for exchange in record.get("outside", []) + record["requests"]:
                assert send(fake, exchange) == exchange, record["step"]


@each([scenario for scenario in all_scenarios() if scenario.is_for_both_providers])
def test_the_builtin_provider_plans_and_writes_as_recorded(scenario):
    assert differences(scenario.recorded(), play(scenario, "builtin")) == []


def test_a_difference_is_noticed():
    recorded, changed = all_scenarios()[0].recorded(), all_scenarios()[0].recorded()
    write = next(exchange for exchange in changed[0]["requests"] if exchange["method"] == "POST")
    write["body"]["extra"] = 1
    changed[0]["plan"].popitem()
    found = differences(recorded, changed)
    assert any("/writes/" in each for each in found) and any("/plan/" in each for each in found)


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
    for kind, seen in recorded.items():
        name = kind.removeprefix("databricks_")
        wanted = {"create", "drift", "delete"} | (set() if name in NEVER_UPDATED else {"update"})
        wanted |= set() if name in NEVER_IMPORTED else {"import"}
        assert kind.startswith("data.") or seen >= wanted, kind


@pytest.mark.parametrize("name", ["access", "lakehouse", "team"])
def test_a_teams_module_never_drifts(name):
    for record in load(FOLDER / f"{name}.yaml").recorded():
        assert not record.get("next_plan") and not [key for key in record if key.endswith("errors")], record["step"]


def test_the_coverage_page_is_current():
    assert coverage_page.render() == coverage_page.TARGET.read_text()

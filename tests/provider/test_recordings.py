"""Both sides are held to what the official provider was recorded doing."""

import pytest

from fake_databricks import FakeDatabricks
from recording.comparison import differences
from recording.exchanges import send
from recording.player import play
from recording.scenario import all_scenarios
from tofu_harness.provider.builtin.resources import RESOURCES
from tofu_harness.provider.choice import RECORDED_VERSION

each_scenario = pytest.mark.parametrize("scenario", all_scenarios(), ids=lambda scenario: scenario.path.stem)


@each_scenario
def test_the_fake_answers_as_it_did(scenario):
    with FakeDatabricks(scenario.workspace) as fake:
        for record in scenario.recorded():
            assert record["provider"] == f"the official provider {RECORDED_VERSION}"
            for exchange in record.get("outside", []) + record["requests"]:
                assert send(fake, exchange) == exchange, record["step"]


@each_scenario
def test_the_builtin_provider_plans_and_writes_as_recorded(scenario):
    assert differences(scenario.recorded(), play(scenario, "builtin")) == []


def test_a_difference_is_noticed():
    recorded, changed = all_scenarios()[0].recorded(), all_scenarios()[0].recorded()
    write = next(exchange for exchange in changed[0]["requests"] if exchange["method"] == "POST")
    write["body"]["extra"] = 1
    changed[0]["plan"].popitem()
    found = differences(recorded, changed)
    assert any("/writes/" in each for each in found) and any("/plan/" in each for each in found)


@pytest.mark.parametrize("resource", RESOURCES)
def test_every_resource_is_recorded_through_its_whole_life(resource):
    seen = set()
    for record in (record for scenario in all_scenarios() for record in scenario.recorded()):
        for address, change in record.get("plan", {}).items():
            if address.partition(".")[0] == resource:
                seen |= {change["action"], *change.keys() & {"imported"}}
                seen |= {"drift"} if address in record.get("drift", ()) else set()
    assert seen >= {"create", "update", "replace", "delete", "imported", "drift"}

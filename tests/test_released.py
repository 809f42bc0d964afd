"""What a release offered is still there. `tools/released` states the facts, and `fixtures/released` holds them."""

import subprocess
import sys
from importlib import import_module

import pytest

from released import FACTS_BY_TOPIC, pinned_facts


@pytest.mark.parametrize("topic", FACTS_BY_TOPIC)
def test_every_released_fact_still_holds(topic):
    pinned = pinned_facts(topic)
    current = set(FACTS_BY_TOPIC[topic]())
    assert pinned
    assert [fact for fact in pinned if fact not in current] == []


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("fake_databricks.api.app", "create_app"),
        ("fake_databricks.control.clock", "Clock"),
        ("fake_databricks.control.faults", "Faults"),
        ("fake_databricks.control.journal", "Call"),
        ("fake_databricks.control.journal", "Journal"),
        ("fake_databricks.control.scripts", "Scripts"),
        ("fake_databricks.errors", "SetupError"),
        ("fake_databricks.errors", "UnmetExpectation"),
        ("fake_databricks.jobs.parameters", "Parameters"),
        ("fake_databricks.notifications", "Email"),
        ("fake_databricks.notifications", "Webhook"),
        ("fake_databricks.server", "DEFAULT_TOKEN"),
        ("fake_databricks.server", "FakeDatabricks"),
        ("fake_databricks.workspace", "Workspace"),
        ("tofu_harness.build.outcome", "Outcome"),
        ("tofu_harness.command_line", "Cli"),
        ("tofu_harness.contract.reader", "load_contract"),
        ("tofu_harness.errors", "CheckFailed"),
        ("tofu_harness.errors", "TofuError"),
        ("tofu_harness.tofu.driver", "Tofu"),
        ("tofu_harness.tofu.plan", "Change"),
        ("tofu_harness.tofu.plan", "Plan"),
        ("tofu_harness.tofu.state", "Resource"),
        ("tofu_harness.tofu.target", "Target"),
    ],
)
def test_a_public_name_is_still_importable_from_the_module_that_defined_it(module, name):
    assert hasattr(import_module(module), name)


@pytest.mark.parametrize(
    "program",
    [
        "from tofu_harness.build.outcome import Outcome",
        "import fake_databricks.jobs.parameters; fake_databricks.jobs.parameters.Parameters",
        "from fake_databricks.control.clock import Clock; Clock.advance",
    ],
)
def test_an_old_path_works_as_a_programs_first_import(program):
    subprocess.run([sys.executable, "-c", program], check=True)

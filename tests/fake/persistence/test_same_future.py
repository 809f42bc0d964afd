"""A workspace that is saved and loaded gives the same replies as one that never was, then and ever after."""

import tempfile
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from histories import History, workspace_file
from recording.scenario import all_scenarios
from twins import twins

STEPS = 60


def route_of(exchange):
    return f"{exchange['method']} {quote(exchange['path'], safe='/%')}?{urlencode(exchange.get('query', {}))}"


def is_lasting_read(exchange):
    """A command's result lasts only as long as the process."""
    return exchange["method"] == "GET" and not exchange["path"].startswith("/api/1.2/")


@pytest.mark.parametrize("scenario", all_scenarios(), ids=lambda scenario: scenario.path.stem)
def test_a_restart_after_each_step_of_a_recording(scenario, tmp_path):
    with twins(tmp_path / "state", scenario.workspace) as both:
        for record in scenario.recorded():
            exchanges = record.get("outside", []) + record["requests"]
            for exchange in exchanges:
                assert both.send(route_of(exchange), exchange.get("body")).status == exchange["status"], record["step"]
            both.kept.restart()
            for route in dict.fromkeys(route_of(each) for each in exchanges if is_lasting_read(each)):
                both.send(route)


# A history follows from its seed, and a smaller seed makes no smaller history.
@settings(max_examples=5, phases=[Phase.generate])
@given(st.randoms(use_true_random=True))
def test_restarts_and_a_full_disk_at_random_points_of_a_random_history(chance):
    with tempfile.TemporaryDirectory() as folder, twins(Path(folder) / "state", workspace_file(chance)) as both:
        history = History(both, chance, note)
        history.play(STEPS)
        history.play_the_future()

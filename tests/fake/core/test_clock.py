"""These tests cover the clock, apart from any service."""

from unittest import mock

from fake_databricks import Workspace


def test_an_advance_of_the_wall_clock_adds_to_the_real_time_that_has_passed(monkeypatch):
    real_time = mock.Mock(return_value=0)
    monkeypatch.setattr("fake_databricks.core.clock._monotonic_milliseconds", real_time)
    workspace = Workspace({"clock": "wall", "speed": 60})
    start = workspace.clock.now
    real_time.return_value = 1000
    workspace.clock.advance("1s")
    with workspace.lock:
        workspace.settle()
    assert workspace.clock.now - start == 61_000

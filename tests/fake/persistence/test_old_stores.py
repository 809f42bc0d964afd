"""These tests open the stores that earlier releases wrote, and demand the replies that those releases gave."""

import json
import shutil

import pytest

from stores import probes
from support import FIXTURES


def about(fixture):
    return json.loads((fixture / "about.json").read_text())


FIXTURE_FOLDERS = sorted(path.parent for path in FIXTURES.glob(f"stores/*/*/{probes.FILE_NAME}"))
OPENABLE = [fixture for fixture in FIXTURE_FOLDERS if "release_cannot_open_it" not in about(fixture)]


def open_store(folder):
    from fake_databricks.persistence.log_v1 import Store

    return Store(folder).open(None, port=0, execute=False)


def assert_same_replies(url, fixture):
    """Where a store lacks something that its live server knew, the answer of the restarted release passes too."""
    must_differ = about(fixture).get("replies_must_differ_after_restart")
    for number, probe in enumerate(probes.read(fixture), start=1):
        answer = probes.send(url, probe)
        expected = probes.live_answer(probe)
        if "after_restart" in probe and (must_differ or answer != expected):
            expected = probes.ProbeAnswer(**probe["after_restart"])
        assert answer == expected, f"line {number}: {probe['method']} {probe['path']}"


@pytest.mark.parametrize("fixture", OPENABLE, ids=lambda fixture: f"{fixture.parent.name}/{fixture.name}")
def test_an_old_store_gives_the_replies_of_its_release(fixture, tmp_path):
    shutil.copytree(fixture / "state", tmp_path / "state")
    # A `with` block would fail on the faults and the calls that a history leaves unfired or unserved on purpose.
    fake = open_store(tmp_path / "state").start()
    try:
        assert_same_replies(fake.url, fixture)
    finally:
        fake.stop()

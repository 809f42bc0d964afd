"""These tests open the stores that earlier releases wrote, and demand the replies that those releases gave."""

import json
import shutil

import pytest

from kept import KeptFake, assert_all_is_stored
from stores import probes
from support import FIXTURES


def about(fixture):
    return json.loads((fixture / "about.json").read_text())


FIXTURE_FOLDERS = sorted(path.parent for path in FIXTURES.glob(f"stores/*/*/{probes.FILE_NAME}"))
# This one has an entry that cannot be replayed, and the tests of the migration cover it.
OPENABLE = [fixture for fixture in FIXTURE_FOLDERS if fixture.name != "unopenable-deleted-table"]


def agrees(value, live, restarted):
    """Says whether each part of a value is what the live release gave there, or else what the restarted one gave."""
    if value in (live, restarted):
        return True
    versions = (value, live, restarted)
    if all(isinstance(each, dict) for each in versions) and value.keys() == live.keys() == restarted.keys():
        return all(agrees(value[key], live[key], restarted[key]) for key in value)
    if all(isinstance(each, list | tuple) for each in versions) and len(value) == len(live) == len(restarted):
        return all(map(agrees, *versions))
    return False


def assert_same_replies(url, fixture):
    """Where a store lacks something that its live server knew, the answer of the restarted release passes too."""
    must_differ = about(fixture).get("replies_must_differ_after_restart")
    for number, probe in enumerate(probes.read(fixture), start=1):
        answer = probes.send(url, probe)
        expected = probes.live_answer(probe)
        if "after_restart" in probe:
            restarted = probes.ProbeAnswer(**probe["after_restart"])
            if must_differ:
                expected = restarted
            elif agrees(answer, expected, restarted):
                continue
        assert answer == expected, f"line {number}: {probe['method']} {probe['path']}"


@pytest.mark.parametrize("fixture", OPENABLE, ids=lambda fixture: f"{fixture.parent.name}/{fixture.name}")
def test_an_old_store_gives_the_replies_of_its_release(fixture, tmp_path):
    shutil.copytree(fixture / "state", tmp_path / "state")
    with KeptFake(tmp_path / "state") as fake:
        assert_same_replies(fake.url, fixture)
        assert_all_is_stored(fake.workspace)

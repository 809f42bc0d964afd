"""The Action compares with the right commit for each event, and brings that commit into a shallow clone."""

import json
import sys

import pytest

from lane_support import HARMLESS, Clone, inherited_environment, pull_request_event, run
from support import ROOT

NO_COMMIT = "0" * 40
LOST_COMMIT = "1" * 40
UNRELATED = {"notes.txt": "main moves on"}


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def run_step(workspace, tmp_path):
    def run_it(event_name, event, base="", paths="infra"):
        event_file = tmp_path / "event.json"
        event_file.write_text(json.dumps(event))
        settings = {"GITHUB_EVENT_NAME": event_name, "GITHUB_EVENT_PATH": str(event_file), "BASE": base, "PATHS": paths}
        return run(
            sys.executable, ROOT / "action/base.py", cwd=workspace, environment=inherited_environment() | settings
        )

    return run_it


@pytest.fixture
def base_for(forge, workspace, run_step):
    """Checks out one commit, runs the step, and returns the base."""

    def find(commit, event_name, event, **inputs):
        checkout = forge.check_out(commit, workspace)
        done = run_step(event_name, event, **inputs)
        assert done.returncode == 0, done.stdout
        assert checkout.git("rev-parse", "HEAD") == commit
        base = done.stdout.partition("commit=")[2].strip()
        if base:
            assert "infra" in checkout.git("ls-tree", base)
        return base or None

    return find


def push_event(before, ref="refs/heads/change", forced=False):
    return {"ref": ref, "before": before, "forced": forced, "repository": {"default_branch": "main"}}


def test_a_trial_merge_is_compared_with_what_it_merged_into(forge, base_for):
    event = pull_request_event(forge.first_commit, forge.push("change", HARMLESS))
    newer_main = forge.push("main", UNRELATED)

    assert base_for(forge.trial_merge("change"), "pull_request", event) == newer_main


def test_a_pull_requests_own_head_is_compared_with_where_it_left_main(forge, base_for):
    forge.push("change", {"first.txt": ""})
    head = forge.push("change", HARMLESS)
    event = pull_request_event(forge.push("main", UNRELATED), head)

    assert base_for(head, "pull_request", event) == forge.first_commit


def test_a_checkout_without_the_pull_request_is_refused(forge, workspace, run_step):
    event = pull_request_event(forge.first_commit, forge.push("change", HARMLESS))
    forge.check_out(forge.first_commit, workspace)

    done = run_step("pull_request_target", event)

    assert done.returncode == 2 and "does not hold the pull request" in done.stdout


def test_a_merge_group_is_compared_with_its_base(forge, base_for):
    head = forge.push("queue", HARMLESS)

    assert base_for(head, "merge_group", {"merge_group": {"base_sha": forge.first_commit}}) == forge.first_commit


def test_a_push_is_compared_with_the_branch_before_it(forge, base_for):
    before = forge.push("change", {"first.txt": ""})
    forge.push("change", {"second.txt": ""})

    assert base_for(forge.push("change", HARMLESS), "push", push_event(before)) == before


@pytest.mark.parametrize("event", [push_event(NO_COMMIT), push_event(LOST_COMMIT, forced=True)], ids=["new", "forced"])
def test_a_first_push_is_compared_with_where_it_left_main(forge, base_for, event):
    head = forge.push("change", HARMLESS)
    forge.push("main", UNRELATED)

    assert base_for(head, "push", event) == forge.first_commit


@pytest.mark.parametrize(
    ("event_name", "event", "base"),
    [
        ("push", push_event(NO_COMMIT, "refs/heads/main"), ""),
        ("push", push_event(NO_COMMIT, "refs/tags/v1"), ""),
        ("workflow_dispatch", {}, ""),
        ("push", push_event(LOST_COMMIT), "none"),
    ],
)
def test_some_runs_have_no_base(forge, base_for, event_name, event, base):
    assert base_for(forge.push("main", HARMLESS), event_name, event, base=base) is None


@pytest.mark.parametrize("name", ["main", "origin/main", "v1"])
def test_a_named_base_is_fetched(forge, base_for, name):
    forge.author.git("tag", "--annotate", "--message", "Deployed", "v1")
    forge.author.git("push", "origin", "v1")

    assert base_for(forge.push("change", HARMLESS), "schedule", {}, base=name) == forge.first_commit


def test_a_base_that_cannot_be_fetched_is_an_error(forge, workspace, run_step):
    forge.check_out(forge.first_commit, workspace)

    done = run_step("push", push_event(LOST_COMMIT))

    assert done.returncode == 2 and "fetch-depth: 0" in done.stdout


def test_a_whole_clone_stays_whole_and_needs_no_fetch_for_what_it_holds(forge, workspace, run_step):
    clone = Clone(workspace)
    clone.git("remote", "add", "origin", forge.url)
    clone.git("pull", "origin", "main")
    later = forge.push("later", HARMLESS)

    assert f"commit={later}" in run_step("schedule", {}, base="later").stdout
    assert clone.git("rev-parse", "--is-shallow-repository") == "false"

    clone.git("remote", "set-url", "origin", str(workspace / "nowhere"))
    assert f"commit={later}" in run_step("schedule", {}, base="later").stdout


def test_the_clone_is_the_one_that_holds_the_first_path(forge, workspace, run_step):
    assert "Run actions/checkout" in run_step("schedule", {}, base="main").stdout

    forge.check_out(forge.push("change", HARMLESS), workspace / "below")

    assert f"commit={forge.first_commit}" in run_step("schedule", {}, base="main", paths="below/deleted\n").stdout

"""These tests start a run and wait for it, on a fake's clock."""

import signal

import pytest

from support import task
from tofu_harness.driver.target import Target
from tofu_harness.runs.jobs import DeployedJob, jobs_in
from tofu_harness.runs.runner import BuildRunner
from tofu_harness.runs.selection import SelectedBuild, select_builds
from tofu_harness.runs.time_limit import TIME_LIMIT_VARIABLE, format_duration, time_limit_seconds
from tofu_harness.runs.wait_clock import FakeWaitClock
from tofu_harness.tofu.state import Resource

CANCEL = "POST jobs/runs/cancel"


def in_state(name="j", **values):
    return {name: Resource(name, "databricks_job", {"id": "1", "name": name, "url": "the job's page", **values}, ())}


@pytest.fixture
def run(fake_workspace, api):
    def run(job_id=None, clock=None, **environment):
        job = DeployedJob(
            "j",
            job_id or api.job(),
            "j",
            "the job's page",
            tags={},
            continuous=False,
            limit_seconds=0,
            dbt_commands=set(),
        )
        builder = BuildRunner(
            Target.of(fake_workspace).client().jobs, clock or FakeWaitClock(fake_workspace), environment
        )
        return builder.run(SelectedBuild("j", job))

    return run


@pytest.mark.fake_workspace(clock="manual", scripts=[{"states": [{"RUNNING": "150s"}]}])
def test_pauses_grow_to_ten_seconds_with_a_line_a_minute(fake_workspace, run):
    outcome = run()
    assert outcome.lines[1:] == [
        "RUNNING at 0s",
        "still RUNNING at 1m05s",
        "still RUNNING at 2m05s",
        "SUCCESS after 2m35s",
    ]
    assert len(fake_workspace.journal.calls("GET jobs/runs/get")) == 21


def test_with_no_reason_given_a_queue_names_the_run_ahead_or_the_workspace(fake_workspace, api, run):
    fake_workspace.scripts.add(states=[{"RUNNING": "2s"}], times=1)
    fake_workspace.scripts.add(states=["QUEUED", {"RUNNING": "5s"}])
    job_id = api.job(max_concurrent_runs=2)
    ahead = api.start(job_id)
    assert run(job_id).lines[1] == f"QUEUED at 0s: run {ahead} of this job is ahead of it"
    assert "the workspace's limit" in run(job_id).lines[1]


def test_only_the_latest_attempt_of_each_failed_task_is_shown(fake_workspace, api, run):
    fake_workspace.scripts.add(match={"task": "a"}, result="FAILED", error="boom", error_trace="trace")
    lines = run(api.job(task("a", max_retries=2), task("b", "a"), task("c"))).lines
    assert [line for line in lines if line.startswith(("task", "  |"))] == ["task a ended FAILED: boom", "  | trace"]


def test_three_failed_starts_share_a_token_and_name_the_jobs_page(fake_workspace, run):
    fake_workspace.faults.add(route="POST jobs/run-now", status=429, times=3)
    outcome = run()
    assert (outcome.result, outcome.lines[-1]) == ("NOT_STARTED", "see the job's page")
    tokens = [call.body["idempotency_token"] for call in fake_workspace.journal.calls("POST jobs/run-now")]
    assert len(tokens) == 3 and len(set(tokens)) == 1


@pytest.mark.fake_workspace(clock="manual", scripts=[{"states": [{"RUNNING": "2h"}]}])
def test_a_cancel_that_fails_is_said_with_the_run_page(fake_workspace, run):
    fake_workspace.faults.add(route=CANCEL, status=500)
    outcome = run()
    assert "no end within 1h00m00s" in outcome.lines[-2] and "the cancel failed" in outcome.lines[-2]
    assert outcome.lines[-1].endswith(f"/runs/{outcome.run_id}")


def test_an_interrupt_after_the_run_has_ended_cancels_nothing(fake_workspace, run):
    class InterruptedClock(FakeWaitClock):
        def sleep(self, seconds):
            self.interrupt(signal.SIGINT)

    assert run(clock=InterruptedClock(fake_workspace)).ok
    assert fake_workspace.journal.calls(CANCEL) == []


def test_the_time_limit_follows_the_jobs_own_limit():
    limits = {"timeout_seconds": 3600, "max_retries": 2, "min_retry_interval_millis": 300_000, "dbt_task": []}
    [job] = jobs_in(in_state(task=[limits]))
    assert format_duration(time_limit_seconds(job, {}, pytest.fail)) == "3h25m00s"
    assert time_limit_seconds(job, {TIME_LIMIT_VARIABLE: "90"}, pytest.fail) == 90


@pytest.mark.parametrize("value", ["1h", "0", "-5", "²", "1234567890"])
def test_a_time_limit_that_is_not_a_number_is_named(value):
    warnings = []
    assert time_limit_seconds(jobs_in(in_state())[0], {TIME_LIMIT_VARIABLE: value}, warnings.append) == 3600
    assert f"'{value}'" in warnings[0] and "1h00m00s" in warnings[0]


def test_a_modules_builds_are_its_tagged_jobs_or_all():
    plain = in_state("a") | in_state("b")
    tagged = in_state("c", tags={"fluid_build": "x"})
    assert [build.name for build in select_builds(plain, None)] == ["a", "b"]
    assert [build.name for build in select_builds(plain | tagged, None)] == ["c"]
    [twice] = select_builds(tagged | in_state("d", tags={"fluid_build": "x"}), None, "x")
    assert "holds 2 jobs" in twice.job.reason

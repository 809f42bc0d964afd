"""These tests cover the runs that the clock starts."""

from datetime import datetime

import pytest

from fake_databricks import FakeDatabricks, SetupError
from fake_databricks.core.cron import Cron
from fake_databricks.core.time_zones import time_zone
from support import Api, task

pytestmark = pytest.mark.fake_workspace(clock="manual")

CLOCK_START_SECONDS = 1767225600


def schedule(cron, **more):
    return {"quartz_cron_expression": cron, "timezone_id": "UTC", **more}


def starts(client):
    """Returns when each run started, in seconds after the clock's start, the oldest first."""
    return [run.start_time // 1000 - CLOCK_START_SECONDS for run in client.jobs.list_runs()][::-1]


@pytest.mark.parametrize(
    ("cron", "after", "wanted"),
    [
        ("15,45 * * * * ?", "2026-01-01 00:00:15", ["2026-01-01 00:00:45", "2026-01-01 00:01:15"]),
        ("0 0 0 L * ?", "2028-02-01", ["2028-02-29", "2028-03-31"]),
        ("0 0 0 L-2 * ?", "2026-02-01", ["2026-02-26", "2026-03-29"]),
        ("0 0 0 LW * ?", "2026-01-01", ["2026-01-30", "2026-02-27", "2026-03-31"]),
        ("0 0 0 1W * ?", "2026-07-15", ["2026-08-03", "2026-09-01"]),
        ("0 0 0 15W * ?", "2026-02-01", ["2026-02-16", "2026-03-16"]),
        ("0 0 0 ? * 6L", "2026-01-01", ["2026-01-30", "2026-02-27"]),
        ("0 0 0 ? * FRI#3", "2026-01-01", ["2026-01-16", "2026-02-20"]),
        ("0 0 0 ? * 1", "2026-01-01", ["2026-01-04"]),
        ("0 0 0 ? * SAT-MON", "2026-01-01", ["2026-01-03", "2026-01-04", "2026-01-05", "2026-01-10"]),
        ("0 0 0 1 1 ? 2027,2030", "2026-01-01", ["2027-01-01", "2030-01-01", None]),
        ("0 0 0 30 2 ?", "2026-01-01", [None]),
        # Berlin has no 02:30 on 29 March 2026, and two on 25 October.
        ("0 30 2 * * ?", "2026-03-28", ["2026-03-28 02:30+01:00", "2026-03-30 02:30+02:00"]),
        ("0 30 2 * * ?", "2026-10-25", ["2026-10-25 02:30+01:00", "2026-10-26 02:30+01:00"]),
    ],
)
def test_the_times_of_a_quartz_expression(cron, after, wanted):
    zone = time_zone("Europe/Berlin")

    def milliseconds(text):
        moment = datetime.fromisoformat(text)
        return int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp() * 1000)

    moment = milliseconds(after)
    for text in wanted:
        moment = Cron(cron).next_after(moment, zone)
        assert moment == (milliseconds(text) if text else None)


def test_a_schedule_fires_until_it_is_paused(fake_workspace, client, api):
    job_id = api.job(schedule=schedule("0 0 * * * ?"))
    fake_workspace.clock.advance("2h")
    api(
        "POST 2.2/jobs/update",
        {"job_id": job_id, "new_settings": {"schedule": schedule("0 0 * * * ?", pause_status="PAUSED")}},
    )
    fake_workspace.clock.advance("2h")
    assert starts(client) == [3600, 7200]
    run = next(client.jobs.list_runs())
    assert (run.trigger.value, run.schedule.quartz_cron_expression) == ("PERIODIC", "0 0 * * * ?")


def test_scheduled_runs_are_ten_seconds_apart(fake_workspace, client, api):
    api.job(schedule=schedule("* * * * * ?"))
    fake_workspace.clock.advance("30s")
    assert starts(client) == [1, 11, 21]


def test_a_periodic_trigger_keeps_its_pace_through_other_changes_and_dies_with_its_job(fake_workspace, client, api):
    job_id = api.job(trigger={"periodic": {"interval": 2, "unit": "HOURS"}})
    fake_workspace.clock.advance("3h")
    api("POST 2.2/jobs/update", {"job_id": job_id, "new_settings": {"name": "renamed"}})
    fake_workspace.clock.advance("1h")
    assert starts(client) == [7200, 14400]
    client.jobs.delete(job_id)
    fake_workspace.clock.advance("1d")
    assert starts(client) == []


def test_a_continuous_job_restarts_backs_off_and_makes_way_for_run_now(fake_workspace, client, api):
    fake_workspace.scripts.add(states=[{"RUNNING": "10s"}], result="FAILED", times=3)
    job_id = api.job(task("a", max_retries=5), continuous={})
    fake_workspace.clock.advance("511s")
    assert starts(client) == [0, 70, 200, 450, 511]
    api.start(job_id)
    assert [run.status.state.value for run in client.jobs.list_runs()][:2] == ["RUNNING", "TERMINATED"]


def test_one_long_advance_gives_the_history_of_many_short_ones():
    def history(advances):
        with FakeDatabricks({"clock": "manual", "task_limit": 2, "scripts": [{"states": [{"RUNNING": "7m"}]}]}) as fake:
            Api(fake).job(task("a"), task("b"), schedule=schedule("0 0/5 * * * ?"))
            Api(fake).job(name="always", continuous={})
            for advance in advances:
                fake.clock.advance(advance)
            return str([run.as_dict() for run in fake.client().jobs.list_runs(expand_tasks=True)]).replace(fake.url, "")

    assert history(["3h"]) == history(["1500ms", "35m", "58500ms"] * 5) != history(["2h"])


@pytest.mark.parametrize("trigger", [{"schedule": schedule("0 * * * * ?")}, {"continuous": {}}])
def test_an_advance_that_would_start_too_many_runs_changes_nothing(fake_workspace, client, api, trigger):
    api.job(**trigger)
    before = (fake_workspace.clock.now, starts(client))
    with pytest.raises(SetupError, match="more than 10000 runs"):
        fake_workspace.clock.advance("3650d")
    assert (fake_workspace.clock.now, starts(client)) == before


def test_endless_retries_end_within_an_advance(fake_workspace, api):
    fake_workspace.scripts.add(result="FAILED", states=[])
    run_id = api.start(api.job(task("a", max_retries=-1)))
    fake_workspace.clock.advance("3650d")
    assert api.run(run_id, "only_latest=true")["tasks"][0]["attempt_number"] == 10_000

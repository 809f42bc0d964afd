"""These histories stop while runs, pipelines and triggers are under way."""

from stores.caller import HistoryCaller
from stores.histories.jobs import add_script, create_job, poll, start_run, task
from stores.making import StoreRecipe
from stores.reading import list_runs, read_everything, read_run, read_runs

_MANUAL = {"clock": "manual"}
_FAILS = {"result": "FAILED", "error": "no rows yet", "error_trace": "line 1"}


def recipes() -> dict[str, StoreRecipe]:
    return {
        "runs-retrying": StoreRecipe(_retrying, _MANUAL | {"serverless_retries": True}),
        "runs-nested": StoreRecipe(_nested, _MANUAL),
        "runs-queued": StoreRecipe(_queued, _MANUAL | {"task_limit": 3}),
        "runs-repaired": StoreRecipe(_repaired, _MANUAL),
        "runs-polled": StoreRecipe(_polled),
        "pipelines": StoreRecipe(_pipelines),
        "triggers": StoreRecipe(_triggers, _MANUAL | {"run_expiry": True}),
        "notifications": StoreRecipe(_notifications, _MANUAL | {"webhooks": {"on-call": "no address"}}),
    }


def _retrying(caller: HistoryCaller) -> None:
    """One task waits for its retry, one is in its second attempt, and a task's and a job's time-outs are pending."""
    add_script(caller, {"task": "flaky"}, states=[{"RUNNING": "20s"}], attempts=[_FAILS, _FAILS, {"exit_value": "ok"}])
    add_script(caller, {"task": "slow"}, states=["QUEUED", {"PENDING": "9s", "message": "Wait"}, {"RUNNING": "1h"}])
    flaky = task("flaky", max_retries=3, min_retry_interval_millis=120_000)
    timed = task("slow", timeout_seconds=45, max_retries=1, retry_on_timeout=True)
    jobs = [
        create_job(caller, "waits", flaky, task("after", "flaky"), task("alarm", "flaky", run_if="ALL_FAILED")),
        create_job(caller, "task times out", timed, task("tidy", "slow", run_if="ALL_DONE")),
        create_job(caller, "job times out", task("slow"), task("never", "slow"), timeout_seconds=200),
        create_job(caller, "serverless retries", task("flaky")),
    ]
    for job_id in jobs[:3]:
        start_run(caller, job_id)
    caller.advance("35s")
    start_run(caller, jobs[3])
    caller.advance("25s")

    caller.copy_store()
    read_everything(caller)
    for duration in ("50s", "50s"):
        caller.advance(duration)
        for run in list_runs(caller, active_only="true"):
            poll(caller, run["run_id"])
    start_run(caller, jobs[0])
    caller.advance("10m")
    read_runs(caller)


def _nested(caller: HistoryCaller) -> None:
    """A for-each is part done, with one iteration failed. Child jobs run and wait for a parent, since edited."""
    add_script(caller, {"task": "plan"}, values={"days": '["mon", "tue", "wed", "thu", "fri"]', "count": "5"})
    add_script(caller, {"task": "day", "parameters": {"day": "tue"}}, times=1, states=[{"RUNNING": "10s"}], **_FAILS)
    add_script(caller, {"task": "day"}, states=[{"RUNNING": "30s"}], exit_value="loaded")
    add_script(caller, {"name": "child"}, states=["PENDING", {"RUNNING": "100s"}])
    day = task("day", notebook_task={"notebook_path": "/day", "base_parameters": {"day": "{{input}}"}})
    loop = {"inputs": "{{tasks.plan.values.days}}", "concurrency": 2, "task": day}
    condition = {"op": "GREATER_THAN", "left": "{{tasks.plan.values.count}}", "right": "0"}
    report = {"notebook_path": "/report", "base_parameters": {"count": "{{tasks.plan.values.count}}"}}
    looping = create_job(
        caller,
        "loop",
        task("plan"),
        task("any", "plan", condition_task=condition),
        task("each", depends_on=[{"task_key": "any", "outcome": "true"}], for_each_task=loop),
        task("none", depends_on=[{"task_key": "any", "outcome": "false"}]),
        task("report", "each", run_if="ALL_DONE", notebook_task=report),
    )
    child = create_job(caller, "child", task("work"), parameters=[{"name": "who", "default": "nobody"}])
    call = task("call", run_job_task={"job_id": child, "job_parameters": {"who": "{{job.name}}"}})
    parent = create_job(caller, "parent", call, task("then", "call"), max_concurrent_runs=2)
    start_run(caller, looping)
    start_run(caller, parent)
    caller.advance("5s")
    second = start_run(caller, parent)
    caller.post("2.2/jobs/update", job_id=parent, new_settings={"name": "edited"}, fields_to_remove=["tasks/then"])
    caller.advance("30s")

    caller.copy_store()
    read_everything(caller)
    caller.post("2.2/jobs/runs/cancel", run_id=second)
    caller.advance("30s")
    list_runs(caller, expand_tasks="true")
    start_run(caller, parent)
    caller.advance("10m")
    read_runs(caller)


def _queued(caller: HistoryCaller) -> None:
    """Runs wait for their job and for the workspace's task limit. Others were skipped, cancelled or deleted.

    The last request before the copy cancels a run. A run with an idempotency token and a submitted run are active.
    """
    add_script(caller, {}, states=["PENDING", {"RUNNING": "60s"}, {"TERMINATING": "20s"}])
    queueing = create_job(caller, "queues", task("a"), queue={"enabled": True})
    skipping = create_job(caller, "skips", task("b"), queue={"enabled": False})
    wide = create_job(caller, "wide", task("c"), task("d"), queue={"enabled": True})
    doomed = create_job(caller, "doomed", task("e"))
    deleted = start_run(caller, skipping)
    caller.advance("2m")
    caller.post("2.2/jobs/runs/delete", run_id=deleted)
    orphan = start_run(caller, doomed)
    caller.post("2.2/jobs/delete", job_id=doomed)
    start_run(caller, queueing, idempotency_token="once")
    start_run(caller, queueing)
    start_run(caller, queueing)
    cancelled = start_run(caller, skipping)
    start_run(caller, skipping)
    caller.advance("10s")
    start_run(caller, wide)
    submission = {"tasks": [task("f")], "queue": {"enabled": True}, "idempotency_token": "submit once"}
    caller.post("2.2/jobs/runs/submit", **submission)
    caller.advance("55s")
    caller.post("2.2/jobs/runs/cancel", run_id=cancelled)

    caller.copy_store()
    read_everything(caller)
    poll(caller, deleted)
    poll(caller, orphan)
    start_run(caller, queueing, idempotency_token="once")
    caller.post("2.2/jobs/runs/submit", **submission)
    caller.advance("30s")
    list_runs(caller, active_only="true")
    caller.post("2.2/jobs/runs/cancel-all", job_id=queueing, all_queued_runs=True)
    start_run(caller, skipping)
    create_job(caller, "doomed", task("e"))
    caller.advance("10m")
    list_runs(caller, expand_tasks="true")


def _repaired(caller: HistoryCaller) -> None:
    """A run's second repair is under way. Another run has failed and is not repaired, and a third ran in part."""
    add_script(caller, {"task": "load"}, times=3, states=[{"RUNNING": "10s"}], **_FAILS)
    add_script(caller, {"task": "load"}, states=[{"RUNNING": "60s"}], exit_value="loaded", logs="all well")
    parameters = [{"name": "day", "default": "{{job.start_time.iso_date}}"}]
    tasks = [task("fetch"), task("load", "fetch"), task("report", "load")]
    job_id = create_job(caller, "repaired", *tasks, parameters=parameters, max_concurrent_runs=3)
    repaired = start_run(caller, job_id)
    failed = start_run(caller, job_id, job_parameters={"day": "monday"})
    start_run(caller, job_id, only=["fetch"])
    caller.advance("1m")
    repair = caller.post("2.2/jobs/runs/repair", run_id=repaired, rerun_tasks=["load"])
    caller.advance("1m")
    repair = caller.post(
        "2.2/jobs/runs/repair",
        run_id=repaired,
        rerun_all_failed_tasks=True,
        latest_repair_id=repair["repair_id"],
        job_parameters={"day": "tuesday"},
    )
    caller.advance("20s")

    caller.copy_store()
    read_everything(caller)
    caller.post("2.2/jobs/runs/repair", run_id=repaired, rerun_tasks=["fetch"], latest_repair_id=repair["repair_id"])
    caller.post("2.2/jobs/runs/repair", run_id=failed, rerun_tasks=["load"], rerun_dependent_tasks=True)
    caller.advance("5m")
    caller.post("2.2/jobs/runs/repair", run_id=repaired, rerun_tasks=["report"], latest_repair_id=repair["repair_id"])
    caller.advance("5m")
    read_runs(caller)
    caller.get("2.1/jobs/runs/get", run_id=repaired)
    caller.get("2.0/jobs/runs/get", run_id=failed)


def _polled(caller: HistoryCaller) -> None:
    """Only polls have moved the clock. A run is part polled, and a schedule has fired meanwhile."""
    add_script(caller, {"name": "polled"}, states=["QUEUED", {"PENDING": "3m"}, {"RUNNING": "20m"}, "TERMINATING"])
    schedule = {"quartz_cron_expression": "0 0/15 * * * ?", "timezone_id": "UTC"}
    create_job(caller, "meanwhile", task("tick"), schedule=schedule)
    job_id = create_job(caller, "polled", task("first"), task("second", "first"))
    run_id = start_run(caller, job_id)
    poll(caller, run_id, times=5)

    caller.copy_store()
    caller.advance("0s")
    read_everything(caller)
    poll(caller, run_id, times=6)
    poll(caller, start_run(caller, job_id), times=2)
    caller.advance("0s")
    list_runs(caller)


def _pipelines(caller: HistoryCaller) -> None:
    """Pipelines have updates that completed, failed and were stopped, and two that are under way."""
    stages = ["QUEUED", {"PENDING": "30s"}, {"RUNNING": "5m"}]
    add_script(caller, {"pipeline": "bronze"}, times=2, states=stages, result="FAILED", error="bad record")
    add_script(caller, {"pipeline": "silver"}, states=stages)
    ids = {}
    for name in ("bronze", "silver", "gold", "gone"):
        library = {"notebook": {"path": f"/{name}"}}
        ids[name] = caller.post("2.0/pipelines", name=name, catalog="main", libraries=[library])["pipeline_id"]
        caller.post(f"2.0/pipelines/{ids[name]}/updates")
    caller.advance("10s")
    caller.post(f"2.0/pipelines/{ids['silver']}/stop")
    caller.advance("10m")
    caller.call(f"DELETE 2.0/pipelines/{ids['gone']}")
    caller.call(f"PUT 2.0/pipelines/{ids['gold']}", {"name": "gold", "continuous": True, "configuration": {"a": "b"}})
    update = caller.post(f"2.0/pipelines/{ids['bronze']}/updates", full_refresh=True)["update_id"]
    update_path = f"2.0/pipelines/{ids['bronze']}/updates/{update}"
    caller.get(update_path)
    caller.post(f"2.0/pipelines/{ids['silver']}/updates")
    caller.get(update_path)

    caller.copy_store()
    read_everything(caller)
    caller.post(f"2.0/pipelines/{ids['bronze']}/updates")
    caller.get(update_path)
    caller.get(update_path)
    caller.post(f"2.0/pipelines/{ids['bronze']}/updates")
    caller.post("2.0/pipelines", name="gone")
    caller.advance("10m")
    for pipeline_id in ids.values():
        caller.get(f"2.0/pipelines/{pipeline_id}")
        caller.get(f"2.0/pipelines/{pipeline_id}/events")


def _triggers(caller: HistoryCaller) -> None:
    """Schedules, periodic triggers and continuous jobs have fired, one of the last is backing off, and runs expire."""
    add_script(caller, {"name": "crashes"}, **_FAILS)
    add_script(caller, {"name": "streams"}, states=[{"RUNNING": "50m"}])
    hourly = {"quartz_cron_expression": "0 20 * * * ?", "timezone_id": "Europe/Berlin"}
    scheduled = create_job(caller, "hourly", task("a"), schedule=hourly)
    paused = create_job(caller, "paused", task("a"), schedule=hourly | {"pause_status": "PAUSED"})
    deleted = create_job(caller, "deleted", task("a"), schedule=hourly)
    caller.advance("7m")
    periodic = create_job(caller, "periodic", task("a"), trigger={"periodic": {"interval": 1, "unit": "HOURS"}})
    streams = create_job(caller, "streams", task("a"), continuous={"pause_status": "UNPAUSED"})
    create_job(caller, "on arrival", task("a"), trigger={"file_arrival": {"url": "/Volumes/main/default/in/"}})
    caller.advance("70m")
    caller.post("2.2/jobs/delete", job_id=deleted)
    caller.post("2.2/jobs/update", job_id=periodic, new_settings={"description": "Its period goes on."})
    crashes = create_job(caller, "crashes", task("a"), continuous={"pause_status": "UNPAUSED"})
    caller.advance("5m")

    caller.copy_store()
    read_everything(caller)
    caller.post("2.2/jobs/update", job_id=paused, new_settings={"schedule": hourly | {"pause_status": "UNPAUSED"}})
    caller.advance("2h")
    list_runs(caller)
    for job_id in (scheduled, paused, periodic, streams, crashes):
        caller.post("2.2/jobs/update", job_id=job_id, fields_to_remove=["schedule", "trigger", "continuous"])
    # The runs from before the copy are then 60 days old, and the later ones are not.
    caller.advance("1438h")
    list_runs(caller)


def _notifications(caller: HistoryCaller) -> None:
    """E-mails and notifications to destinations were sent, and a run's duration warning and failure are to come."""
    path = "2.0/notification-destinations"
    team = caller.post(path, display_name="team", config={"email": {"addresses": ["team@example.com"]}})["id"]
    pager = caller.post(path, display_name="pager", config={"pagerduty": {"integration_key": "a-key"}})["id"]
    gone = caller.post(path, display_name="gone", config={"email": {"addresses": ["gone@example.com"]}})["id"]
    caller.call(f"PATCH {path}/{pager}", {"display_name": "night pager"})
    add_script(caller, {"task": "load"}, states=[{"RUNNING": "10m"}], **_FAILS)
    events = ("on_start", "on_failure", "on_duration_warning_threshold_exceeded")
    destinations = [{"id": each} for each in (team, pager, gone, "on-call")]
    job_id = create_job(
        caller,
        "watched",
        task("load", email_notifications={"on_failure": ["owner@example.com"]}),
        health={"rules": [{"metric": "RUN_DURATION_SECONDS", "op": "GREATER_THAN", "value": 300}]},
        email_notifications={event: ["ana@example.com"] for event in events},
        webhook_notifications={"on_start": destinations[:1], "on_failure": destinations[1:]},
    )
    start_run(caller, job_id)
    caller.advance("15m")
    caller.call(f"DELETE {path}/{gone}")
    run_id = start_run(caller, job_id)
    caller.advance("1m")

    caller.copy_store()
    read_everything(caller)
    caller.advance("15m")
    read_run(caller, run_id)
    caller.get("/_fake/notifications")
    caller.post(path, display_name="gone", config={"email": {"addresses": ["back@example.com"]}})

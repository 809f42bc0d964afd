"""These histories use the fake's own controls: faults, scripts, resets, the wall clock and real execution."""

import base64
import time

from stores.caller import HistoryCaller
from stores.histories.jobs import add_script, create_job, poll, start_run, task
from stores.histories.sql import SLOW_CONDITION
from stores.making import StoreRecipe
from stores.reading import list_runs, read_everything, read_run, read_runs

_PRELOADED_JOB_ID = 7
_PRELOADED_JOB = {"job_id": _PRELOADED_JOB_ID, "settings": {"name": "preloaded", "tasks": [task("load")]}}
_WITH_FAULTS_AND_SCRIPTS = {
    "clock": "manual",
    "region": "us-west-2",
    "catalogs": ["raw", "main"],
    "page_size": 2,
    "empty_pages": True,
    "jobs": [_PRELOADED_JOB],
    "scripts": [
        {"match": {"name": "preloaded"}, "times": 1, "result": "INTERNAL_ERROR", "message": "The cloud is full."},
        {"match": {"job_id": _PRELOADED_JOB_ID}, "times": 2, "result": "FAILED", "error": "from the file"},
    ],
    "faults": [
        {"route": "GET clusters/spark-versions", "status": 429, "retry_after": 1, "skip": 1, "times": 3},
        {"route": "POST secrets/scopes/create", "status": 500, "after": True, "times": 2},
    ],
}
_POLL_SECONDS = 0.05
_SECONDS_TO_STOP_WORK = 1


def recipes() -> dict[str, StoreRecipe]:
    return {
        "smallest": StoreRecipe(_smallest),
        "faults-and-scripts": StoreRecipe(_faults_and_scripts, _WITH_FAULTS_AND_SCRIPTS),
        "reset": StoreRecipe(_reset, _WITH_FAULTS_AND_SCRIPTS | {"page_size": 100, "empty_pages": False}),
        "wall-clock": StoreRecipe(_wall_clock, {"clock": "wall", "speed": 2, "rate_limits": True}),
        "executed": StoreRecipe(_executed, {"clock": "manual", "tokens": ["admins-token"]}, flags=("--execute",)),
    }


def _faults_and_scripts(caller: HistoryCaller) -> None:
    """Faults and scripts, from the workspace file and from the control routes, are unused, part used and used up."""
    caller.post("/_fake/faults", route="POST dbfs/mkdirs", drop=True, times=2)
    caller.post("/_fake/faults", route="POST dbfs/put", drop=True, after=True)
    caller.post("/_fake/faults", route="GET policy-*", status=503, error_code="BUSY", message="Later.", skip=2)
    caller.post("/_fake/faults", route="GET policy-families", status=404, skip=3)
    caller.post("/_fake/faults", route="GET workspace-conf", delay="0.01s", status=504)
    add_script(caller, {"tags": {"team": "a"}}, times=2, states=[{"RUNNING": "1m"}], result="FAILED", error="by route")
    add_script(caller, {"name": "not made yet"}, times=1, result="CANCELED")
    caller.get("2.1/clusters/spark-versions")
    caller.get("2.0/policy-families")
    with caller.refused():
        caller.get("2.1/clusters/spark-versions")
        caller.post("2.0/secrets/scopes/create", scope="made-with-a-lost-reply")
        caller.post("2.0/dbfs/mkdirs", path="/never-made")
        caller.post("2.0/dbfs/put", path="/made-with-no-reply", contents="eA==")
        caller.post("/_fake/scripts", result="BANANA")
        caller.post("/_fake/faults", route="GET jobs/list")
    for _ in range(2):
        start_run(caller, _PRELOADED_JOB_ID)
        caller.advance("1m")
    tagged = create_job(caller, "tagged", task("a"), task("b", "a", run_if="ALL_DONE"), tags={"team": "a"})
    start_run(caller, tagged)
    caller.advance("30s")

    caller.copy_store()
    read_everything(caller)
    for number in range(3):
        caller.get("2.1/clusters/spark-versions")
        caller.get("2.0/policy-families")
        caller.get("2.0/policy-families")
        caller.get("2.0/workspace-conf", keys="enableIpAccessLists")
        caller.post("2.0/secrets/scopes/create", scope=f"later{number}")
        caller.post("2.0/dbfs/mkdirs", path=f"/later{number}")
        caller.post("2.0/dbfs/put", path=f"/file{number}", contents="eA==")
    caller.get("2.0/secrets/scopes/list")
    caller.get("2.0/dbfs/list", path="/")
    caller.advance("5m")
    late = create_job(caller, "not made yet", task("a"))
    for job_id in (_PRELOADED_JOB_ID, tagged, late) * 2:
        start_run(caller, job_id)
        caller.advance("5m")
    list_runs(caller)


def _reset(caller: HistoryCaller) -> None:
    """The workspace was filled, reset and filled again. The probes reset it once more, to its workspace file."""
    _fill_around_a_reset(caller)
    caller.post("/_fake/faults", route="GET jobs/list", status=500, times=100)
    caller.sql("CREATE TABLE forgotten AS SELECT 1 AS id")
    caller.post("/_fake/reset")
    _fill_around_a_reset(caller)

    caller.copy_store()
    read_everything(caller)
    create_job(caller, "again", task("a"))
    caller.post("/_fake/reset")
    _fill_around_a_reset(caller)
    caller.get("2.2/jobs/list")
    caller.sql("SELECT id, 'after the last reset' FROM kept")
    read_runs(caller)


def _fill_around_a_reset(caller: HistoryCaller) -> None:
    create_job(caller, "again", task("a"))
    start_run(caller, _PRELOADED_JOB_ID)
    caller.advance("1h")
    caller.sql("CREATE TABLE kept AS SELECT id FROM range(3)")
    caller.get("2.1/clusters/spark-versions")
    with caller.refused():
        caller.get("2.1/clusters/spark-versions")


def _wall_clock(caller: HistoryCaller) -> None:
    """On the wall clock, one run has ended as real time passed, and another will run for a thousand days."""
    add_script(caller, {"name": "long"}, states=[{"RUNNING": "24000h"}])
    short = create_job(caller, "short", task("a"))
    ended = start_run(caller, short)
    while list_runs(caller, active_only="true"):
        time.sleep(_POLL_SECONDS)
    caller.sql("CREATE TABLE kept AS SELECT 1 AS id")
    caller.post("2.0/secrets/scopes/create", scope="kept")
    caller.post("2.0/secrets/put", scope="kept", key="password", string_value="hunter2")
    caller.post("2.0/token/create", comment="kept", lifetime_seconds=2000 * 24 * 3600)
    active = start_run(caller, create_job(caller, "long", task("a")))

    caller.copy_store()
    read_run(caller, ended)
    with caller.varying("run_duration", "execution_duration"):
        read_everything(caller)
    with caller.varying("now"):
        caller.advance("24001h")
    read_run(caller, active)
    create_job(caller, "short", task("a"))
    start_run(caller, short)
    caller.sql("INSERT INTO kept VALUES (2)")
    caller.sql("SELECT id FROM kept ORDER BY id")


def _smallest(caller: HistoryCaller) -> None:
    """A table has two rows, and a job has run once."""
    caller.sql("CREATE TABLE kept (id INT, name STRING)")
    caller.sql("INSERT INTO kept VALUES (1, 'one'), (2, 'two')")
    start_run(caller, create_job(caller, "kept", task("a")))
    caller.advance("1m")

    caller.copy_store()
    read_runs(caller)
    caller.sql("SELECT * FROM kept ORDER BY id")


def _executed(caller: HistoryCaller) -> None:
    """SQL file tasks really ran, and succeeded, failed or were cancelled. One still runs, so a restart fails it."""
    succeeds = _sql_file_job(
        caller,
        "succeeds",
        "CREATE TEMPORARY VIEW days AS SELECT 1 AS id; CREATE TABLE loaded AS SELECT :day AS day FROM days; "
        "SELECT day FROM loaded",
    )
    fails = _sql_file_job(caller, "fails", "INSERT INTO loaded VALUES ('half done'); SELECT * FROM absent")
    slow = _sql_file_job(caller, "slow", f"SELECT count(*) FROM range(1000000) a, range(1000000) b {SLOW_CONDITION}")
    for job_id in (succeeds, fails):
        start_run(caller, job_id)
        while list_runs(caller, active_only="true"):
            caller.advance("1s")
            time.sleep(_POLL_SECONDS)
    caller.post("2.2/jobs/runs/cancel", run_id=start_run(caller, slow))
    time.sleep(_SECONDS_TO_STOP_WORK)
    interrupted = start_run(caller, slow)
    caller.advance("5s")

    caller.notes["replies_must_differ_after_restart"] = True
    caller.copy_store()
    poll(caller, interrupted)
    caller.advance("5s")
    read_runs(caller)
    caller.sql("SELECT * FROM loaded")
    with caller.using("another-token"):
        caller.get("2.2/jobs/list")


def _sql_file_job(caller: HistoryCaller, name: str, text: str) -> int:
    path = f"/Shared/{name}.sql"
    caller.post("2.0/workspace/import", path=path, format="AUTO", content=base64.b64encode(text.encode()).decode())
    sql_task = {
        "file": {"path": path, "source": "WORKSPACE"},
        "warehouse_id": caller.warehouse_id,
        "parameters": {"day": "monday"},
    }
    return create_job(caller, name, task(name, sql_task=sql_task))

"""The Jobs API, versions 2.0 to 2.2."""

from operator import attrgetter

from fake_databricks.api.service import Service, base_url, is_faulted
from fake_databricks.errors import InvalidParameter, MissingField
from fake_databricks.jobs import job_view, run_view
from fake_databricks.jobs.runs import Run
from fake_databricks.jobs.store import Job
from fake_databricks.paging import page
from fake_databricks.shapes import Json, present
from fake_databricks.workspace import Workspace

api = Service("jobs", "/api/<any('2.0', '2.1', '2.2'):version>/jobs")


def _job(workspace: Workspace, arguments: Json) -> Job:
    return workspace.jobs.get(arguments.get("job_id", 0))


def _window(arguments: Json, least: int, most: int) -> tuple[int, int]:
    limit, offset = arguments.get("limit", 20), arguments.get("offset", 0)
    if not least <= limit <= most or offset < 0:
        raise InvalidParameter(f"limit must be between {least} and {most}, and offset must not be negative.")
    return limit or most, offset


def _listing(key: str, entries: list[Json], token: str | None, version: str) -> Json:
    has_more = None if version == "2.2" else bool(token)
    return present(**{key: entries}, has_more=has_more, next_page_token=None if version == "2.0" else token)


@api.serves("POST create", "jobs.create")
def create(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"job_id": workspace.jobs.create(arguments, version).job_id}


@api.serves("GET get", "jobs.get")
def get(workspace: Workspace, arguments: Json, version: str) -> Json:
    return job_view.show_job(_job(workspace, arguments), version, arguments.get("page_token"))


@api.serves("GET list", "jobs.list")
def list_jobs(workspace: Workspace, arguments: Json, version: str) -> Json:
    limit, offset = _window(arguments, 1, 100)
    name = arguments.get("name", "").lower()
    jobs, token = page(
        workspace.jobs.oldest_first,
        attrgetter("order"),
        arguments.get("page_token"),
        limit,
        last_first=True,
        where=lambda job: name in ("", job.settings["name"].lower()),
        skip=offset,
    )
    expand = arguments.get("expand_tasks", False)
    return _listing("jobs", [job_view.list_entry(job, version, expand) for job in jobs], token, version)


@api.serves("POST reset", "jobs.reset")
def reset(workspace: Workspace, arguments: Json, version: str) -> None:
    job = _job(workspace, arguments)
    if "new_settings" not in arguments:
        raise MissingField("new_settings")
    workspace.jobs.reset(job, arguments["new_settings"], version)


@api.serves("POST update", "jobs.update")
def update(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.jobs.update(
        _job(workspace, arguments), arguments.get("new_settings", {}), arguments.get("fields_to_remove", [])
    )


@api.serves("POST delete", "jobs.delete")
def delete(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.jobs.delete(_job(workspace, arguments))


@api.serves("POST run-now", "jobs.run_now")
def run_now(workspace: Workspace, arguments: Json, version: str) -> Json:
    run_id = workspace.runs.run_now(arguments)
    return {"run_id": run_id, "number_in_job": run_id}


@api.serves("GET runs/get", "jobs.get_run")
def get_run(workspace: Workspace, arguments: Json, version: str) -> Json:
    run, token = workspace.runs.get(arguments.get("run_id", 0)), arguments.get("page_token")
    only_latest = str(arguments.get("only_latest")).lower() == "true"
    reply = run_view.show(run, base_url(), version, token, only_latest=only_latest)
    if not token and not is_faulted():
        workspace.runs.polled(run)
    return reply


@api.serves("GET runs/list", "jobs.list_runs")
def list_runs(workspace: Workspace, arguments: Json, version: str) -> Json:
    limit, offset = _window(arguments, 0, 25)
    if arguments.get("active_only") and arguments.get("completed_only"):
        raise InvalidParameter("active_only and completed_only cannot both be true.")

    def wanted(run: Run) -> bool:
        return (
            not arguments.get("active_only" if run.ending else "completed_only")
            and arguments.get("run_type", "JOB_RUN") == "JOB_RUN"
            and arguments.get("start_time_from", 0) <= run.start_time <= arguments.get("start_time_to", run.start_time)
        )

    def entry(run: Run) -> Json:
        if not arguments.get("expand_tasks"):
            return run_view.summary(run, base_url())
        shown = run_view.show(run, base_url(), version)
        has_more = True if shown.pop("next_page_token", None) else None
        return shown | present(has_more=has_more)

    history = (
        workspace.runs.history_of[_job(workspace, arguments).job_id]
        if "job_id" in arguments
        else workspace.runs.history
    )
    runs, token = page(
        history, attrgetter("order"), arguments.get("page_token"), limit, last_first=True, where=wanted, skip=offset
    )
    return _listing("runs", [entry(run) for run in runs], token, version)


@api.serves("GET runs/get-output", "jobs.get_run_output")
def get_output(workspace: Workspace, arguments: Json, version: str) -> Json:
    return run_view.output(workspace.runs.get(arguments.get("run_id", 0)), base_url(), version)


@api.serves("POST runs/cancel", "jobs.cancel_run")
def cancel(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.runs.cancel(workspace.runs.get(arguments.get("run_id", 0)))

"""These routes serve runs in the Jobs API, versions 2.0 to 2.2."""

from functools import partial

from fake_databricks.api.endpoints.downloads import artifacts_link
from fake_databricks.api.endpoints.jobs import PREFIX, limit_and_offset, listing_reply
from fake_databricks.api.http.exchange import current_exchange
from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.api.job_settings import check_duration_target, checked_settings
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.operations import widened
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.run_lists import RunFilter, positions_started_between
from fake_databricks.services.jobs.views import export_view, output_view, run_view
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("runs", PREFIX)

_MAX_LIMIT = 25


def _find_run(workspace: Workspace, arguments: Json) -> Run | Attempt:
    return workspace.runs.history.get(arguments.get("run_id", 0))


def _job_id_filter(workspace: Workspace, arguments: Json) -> int | None:
    """Returns the id of the job that the request names, if it names one. It raises if there is no such job."""
    if "job_id" not in arguments:
        return None
    return workspace.jobs.get(arguments["job_id"]).job_id


@api.serves("POST run-now", "jobs.run_now")
def run_now(workspace: Workspace, arguments: Json, version: str) -> Json:
    check_duration_target(workspace, arguments)
    run_id = workspace.runs.run_now(arguments).run_id
    return {"run_id": run_id, "number_in_job": run_id}


@api.serves("POST runs/submit", "jobs.submit")
def submit(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"run_id": workspace.runs.submit(checked_settings(workspace, arguments)).run_id}


@api.serves("POST runs/repair", "jobs.repair_run")
def repair(workspace: Workspace, arguments: Json, version: str) -> Json:
    check_duration_target(workspace, arguments)
    return {"repair_id": workspace.runs.repair(arguments)}


@api.serves("GET runs/get", widened("jobs.get_run", only_latest="boolean"))
def get_run(workspace: Workspace, arguments: Json, version: str) -> Json:
    exchange = current_exchange()
    run = _find_run(workspace, arguments)
    page_token = arguments.get("page_token")
    options = run_view.RunViewOptions(
        exchange.base_url,
        version,
        page_token,
        only_latest=arguments.get("only_latest", False),
        include_history=arguments.get("include_history", False),
        include_resolved_values=arguments.get("include_resolved_values", False),
    )
    result = run_view.show(workspace.runs.history, run, options)
    # A poll moves the run on, but a further page is no poll, and nor is a reply that the client never sees.
    if not page_token and not exchange.is_reply_lost:
        workspace.runs.polled(run)
    return result


@api.serves("GET runs/export", "jobs.export_run")
def export(workspace: Workspace, arguments: Json, version: str) -> Json:
    run = _find_run(workspace, arguments)
    wanted = arguments.get("views_to_export", "CODE").upper()
    return without_empty(views=export_view.exported_views(workspace.runs.history, workspace.files, run, wanted))


@api.serves("GET runs/list", "jobs.list_runs")
def list_runs(workspace: Workspace, arguments: Json, version: str) -> Json:
    limit, offset = limit_and_offset(arguments, min_limit=0, max_limit=_MAX_LIMIT)
    history = workspace.runs.history
    oldest_first = history.matching(_run_filter(workspace, arguments))
    in_time = positions_started_between(
        oldest_first, arguments.get("start_time_from", 0), arguments.get("start_time_to")
    )
    positions, token = paged(
        in_time, lambda position: oldest_first[position].order, arguments, limit, last_first=True, skip=offset
    )
    runs = [oldest_first[position] for position in positions]

    base_url = current_exchange().base_url
    if arguments.get("expand_tasks"):
        entries = [_expanded_entry(history, run, base_url, version) for run in runs]
    else:
        entries = [run_view.summary(history, run, base_url) for run in runs]
    return listing_reply("runs", entries, token, version)


def _run_filter(workspace: Workspace, arguments: Json) -> RunFilter:
    if arguments.get("active_only") and arguments.get("completed_only"):
        raise InvalidParameter("active_only and completed_only cannot both be true.")
    is_active = None
    if arguments.get("active_only"):
        is_active = True
    elif arguments.get("completed_only"):
        is_active = False
    return RunFilter(_job_id_filter(workspace, arguments), arguments.get("run_type"), is_active)


def _expanded_entry(history: History, run: Run, base_url: str, version: str) -> Json:
    """A listing has only the first page of a run's tasks, and says so with `has_more`."""
    entry = run_view.show(history, run, run_view.RunViewOptions(base_url, version))
    if entry.pop("next_page_token", None):
        entry["has_more"] = True
    return entry


@api.serves("GET runs/get-output", "jobs.get_run_output")
def get_output(workspace: Workspace, arguments: Json, version: str) -> Json:
    run = _find_run(workspace, arguments)
    options = run_view.RunViewOptions(current_exchange().base_url, version)
    return output_view.output(workspace.runs.history, run, options, partial(artifacts_link, workspace))


@api.serves("POST runs/cancel", "jobs.cancel_run")
def cancel(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.runs.cancel(_find_run(workspace, arguments))


@api.serves("POST runs/cancel-all", "jobs.cancel_all_runs")
def cancel_all(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.runs.cancel_all(_job_id_filter(workspace, arguments), queued_only=arguments.get("all_queued_runs", False))


@api.serves("POST runs/delete", "jobs.delete_run")
def delete(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.runs.delete(arguments.get("run_id", 0))

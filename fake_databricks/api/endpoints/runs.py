"""Runs in the Jobs API."""

import hashlib
from functools import partial
from operator import attrgetter

from flask import Response

from fake_databricks.api.endpoints.jobs import PREFIX, listing, window
from fake_databricks.api.http.exchange import RouteKind, current_exchange
from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import InvalidParameter, PermissionDenied
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.views import output_view, run_view
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("runs", PREFIX)
downloads = ServiceBlueprint("downloads", "/downloads", route_kind=RouteKind.PUBLIC_API)
BLUEPRINTS = [api, downloads]

_LINK_MS = 30 * 60_000


def _target(workspace: Workspace, arguments: Json) -> Run | Attempt:
    return workspace.runs.history.get(arguments.get("run_id", 0))


def _job_id(workspace: Workspace, arguments: Json) -> int | None:
    return workspace.jobs.get(arguments["job_id"]).job_id if "job_id" in arguments else None


@api.serves("POST run-now", "jobs.run_now")
def run_now(workspace: Workspace, arguments: Json, version: str) -> Json:
    run_id = workspace.runs.run_now(arguments).run_id
    return {"run_id": run_id, "number_in_job": run_id}


@api.serves("POST runs/submit", "jobs.submit")
def submit(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"run_id": workspace.runs.submit(arguments).run_id}


@api.serves("POST runs/repair", "jobs.repair_run")
def repair(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"repair_id": workspace.runs.repair(arguments)}


@api.serves("GET runs/get", "jobs.get_run")
def get_run(workspace: Workspace, arguments: Json, version: str) -> Json:
    run, token = _target(workspace, arguments), arguments.get("page_token")
    flags = (
        str(arguments.get(name)).lower() == "true"
        for name in ("only_latest", "include_history", "include_resolved_values")
    )
    result = run_view.show(run, run_view.Asked(current_exchange().base_url, version, token, *flags))
    if not token and not current_exchange().is_reply_lost:
        workspace.runs.polled(run)
    return result


@api.serves("GET runs/list", "jobs.list_runs")
def list_runs(workspace: Workspace, arguments: Json, version: str) -> Json:
    limit, offset = window(arguments, 0, 25)
    if arguments.get("active_only") and arguments.get("completed_only"):
        raise InvalidParameter("active_only and completed_only cannot both be true.")

    def wanted(run: Run) -> bool:
        return (
            bool(run.ending or not arguments.get("completed_only"))
            and arguments.get("run_type") in (None, run_view.run_type(run))
            and arguments.get("start_time_from", 0) <= run.start_time <= arguments.get("start_time_to", run.start_time)
        )

    def entry(run: Run) -> Json:
        if not arguments.get("expand_tasks"):
            return run_view.summary(run, current_exchange().base_url)
        shown = run_view.show(run, run_view.Asked(current_exchange().base_url, version))
        has_more = True if shown.pop("next_page_token", None) else None
        return shown | without_empty(has_more=has_more)

    history = workspace.runs.history.oldest_first(
        _job_id(workspace, arguments), active_only=arguments.get("active_only", False)
    )
    runs, token = paged(history, attrgetter("order"), arguments, limit, last_first=True, where=wanted, skip=offset)
    return listing("runs", [entry(run) for run in runs], token, version)


@api.serves("GET runs/get-output", "jobs.get_run_output")
def get_output(workspace: Workspace, arguments: Json, version: str) -> Json:
    return output_view.output(
        _target(workspace, arguments), run_view.Asked(current_exchange().base_url, version), partial(_link, workspace)
    )


@api.serves("POST runs/cancel", "jobs.cancel_run")
def cancel(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.runs.cancel(_target(workspace, arguments))


@api.serves("POST runs/cancel-all", "jobs.cancel_all_runs")
def cancel_all(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.runs.cancel_all(_job_id(workspace, arguments), queued_only=arguments.get("all_queued_runs", False))


@api.serves("POST runs/delete", "jobs.delete_run")
def delete(workspace: Workspace, arguments: Json, version: str) -> None:
    workspace.runs.delete(arguments.get("run_id", 0))


def _signature(workspace: Workspace, run_id: int, expires: int) -> str:
    secrets = (sorted(workspace.settings.tokens), sorted(workspace.settings.oauth_clients.items()))
    return hashlib.sha256(ascii((secrets, run_id, expires)).encode()).hexdigest()


def _link(workspace: Workspace, attempt: Attempt) -> str:
    expires = workspace.clock.now + _LINK_MS
    signature = _signature(workspace, attempt.run_id, expires)
    return f"{current_exchange().base_url}/downloads/{attempt.run_id}/{expires}/dbt-output.tar.gz?token={signature}"


@downloads.serves("GET <int:run_id>/<int:expires>/dbt-output.tar.gz")
def dbt_artifacts(workspace: Workspace, arguments: Json, run_id: int, expires: int) -> Response:
    """A pre-signed link, which takes no other credential."""
    if arguments.get("token") != _signature(workspace, run_id, expires) or workspace.clock.now > expires:
        raise PermissionDenied("The link is not valid, or has expired.")
    attempt = workspace.runs.history.get(run_id)
    assert isinstance(attempt, Attempt)
    return reply(output_view.dbt_artifacts(attempt), "application/gzip")

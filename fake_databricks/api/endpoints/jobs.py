"""Saved jobs in the Jobs API, versions 2.0 to 2.2."""

from operator import attrgetter

from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import InvalidParameter, MissingField
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.services.jobs.definition.saved_jobs import Job
from fake_databricks.services.jobs.views import job_view
from fake_databricks.workspace import Workspace

PREFIX = "/api/<any('2.0', '2.1', '2.2'):version>/jobs"
api = ServiceBlueprint("jobs", PREFIX)
BLUEPRINTS = [api]


def _job(workspace: Workspace, arguments: Json) -> Job:
    return workspace.jobs.get(arguments.get("job_id", 0))


def window(arguments: Json, least: int, most: int) -> tuple[int, int]:
    limit, offset = arguments.get("limit", 20), arguments.get("offset", 0)
    if not least <= limit <= most or offset < 0:
        raise InvalidParameter(f"limit must be between {least} and {most}, and offset must not be negative.")
    return limit or most, offset


def listing(key: str, entries: list[Json], token: str | None, version: str) -> Json:
    has_more = None if version == "2.2" else bool(token)
    return without_empty(**{key: entries}, has_more=has_more, next_page_token=None if version == "2.0" else token)


@api.serves("POST create", "jobs.create")
def create(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"job_id": workspace.jobs.create(arguments, version).job_id}


@api.serves("GET get", "jobs.get")
def get(workspace: Workspace, arguments: Json, version: str) -> Json:
    job = _job(workspace, arguments)
    return job_view.show_job(job, workspace.jobs.owner(job), version, arguments.get("page_token"))


@api.serves("GET list", "jobs.list")
def list_jobs(workspace: Workspace, arguments: Json, version: str) -> Json:
    limit, offset = window(arguments, 1, 100)
    found = workspace.jobs.named(name) if (name := arguments.get("name")) else workspace.jobs.oldest_first
    jobs, token = paged(found, attrgetter("order"), arguments, limit, last_first=True, skip=offset)
    expand = arguments.get("expand_tasks", False)
    return listing(
        "jobs", [job_view.list_entry(job, workspace.jobs.owner(job), version, expand) for job in jobs], token, version
    )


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

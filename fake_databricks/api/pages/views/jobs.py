"""This module makes the list of jobs, and a job's page."""

from collections.abc import Iterable
from typing import NamedTuple

from fake_databricks.api.pages.paging import filtered
from fake_databricks.api.pages.rendering import Page, not_found
from fake_databricks.api.pages.views.runs import run_listing, task_graph
from fake_databricks.api.pages.visit import Visit
from fake_databricks.core.errors import ApiError
from fake_databricks.services.jobs.definition.parameters import task_type_of
from fake_databricks.services.jobs.definition.saved_jobs import Job
from fake_databricks.services.jobs.scheduling.model import Run
from fake_databricks.services.jobs.triggers.model import Trigger, triggers_of
from fake_databricks.services.jobs.views.job_view import show_job


class JobRow(NamedTuple):
    """This is a job as a list shows it."""

    job: Job
    triggers: list[Trigger]
    latest_run: Run | None


def job_rows(visit: Visit, jobs: Iterable[Job]) -> list[JobRow]:
    rows = []
    for job in jobs:
        runs = visit.workspace.runs.history.oldest_first(job.job_id)
        rows.append(JobRow(job, triggers_of(job.settings), runs[-1] if runs else None))
    return rows


def jobs_page(visit: Visit) -> Page:
    listing = filtered(visit, visit.workspace.jobs.oldest_first[::-1], _text_of)
    return Page("jobs.html", listing=listing, jobs=job_rows(visit, listing.rows))


def job_page(visit: Visit, job_id: int) -> Page:
    workspace = visit.workspace
    runs = workspace.runs.history.oldest_first(job_id)
    try:
        job = workspace.jobs.get(job_id)
    except ApiError as error:
        if not runs:
            return not_found(error)
        return Page("runs.html", heading=f"Runs of job {job_id}, which is not saved", runs=run_listing(visit, runs))
    tasks = {task["task_key"]: task for task in job.settings.get("tasks", ())}
    return Page(
        "job.html",
        job=job,
        triggers=triggers_of(job.settings),
        parameters={each["name"]: each.get("default", "") for each in job.settings.get("parameters", ())},
        tasks=tasks,
        task_types={key: task_type_of(task).removesuffix("_task").replace("_", " ") for key, task in tasks.items()},
        drawing=task_graph(visit, tasks),
        runs=run_listing(visit, runs),
        permissions=workspace.permissions.show("jobs", str(job_id)),
        document=show_job(workspace.jobs, job, "2.1") | workspace.triggers.show_state(job),
    )


def _text_of(job: Job) -> str:
    return f"{job.job_id} {job.settings['name']} {job.settings.get('tags', '')}"

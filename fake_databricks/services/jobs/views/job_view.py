"""This module shows a job as each version of the API does."""

from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.services.jobs.definition.defaults import as_single_task
from fake_databricks.services.jobs.definition.fields import KEYED_ARRAYS, TRIGGER_FIELDS, run_as_name
from fake_databricks.services.jobs.definition.saved_jobs import Job
from fake_databricks.services.jobs.views.array_pages import page_arrays

_ONLY_WHEN_EXPANDED = ("tasks", "job_clusters")


def show_job(job: Job, owner: str, version: str, token: str | None = None) -> Json:
    """Returns the reply of `jobs/get`."""
    settings = job.settings
    next_token = None
    if version == "2.0" and job.single_task:
        settings = as_single_task(settings)
    if version == "2.2":
        settings, next_token = page_arrays(settings, KEYED_ARRAYS, token)
    return without_empty(
        job_id=job.job_id,
        created_time=job.created_time,
        creator_user_name=job.creator,
        run_as_user_name=run_as_name(job.settings) or owner,
        run_as_owner=True,
        settings=settings,
        next_page_token=next_token,
    )


def trigger_state(job: Job) -> Json:
    """Returns what `include_trigger_state` adds. No event is ever seen, so a trigger is only paused or not."""
    states = [pick(trigger, "pause_status") for trigger in pick(job.settings, *TRIGGER_FIELDS).values()]
    details = [{"state": pick(trigger, "pause_status")} for trigger in job.settings.get("triggers", ())]
    return without_empty(trigger_state=states[0] if states else None, trigger_details=details)


def list_entry(job: Job, owner: str, version: str, expand_tasks: bool) -> Json:
    """Returns a job's entry in the reply of `jobs/list`."""
    entry = show_job(job, owner, version)
    next_token = entry.pop("next_page_token", None)
    if not expand_tasks:
        entry["settings"] = {key: value for key, value in entry["settings"].items() if key not in _ONLY_WHEN_EXPANDED}
    elif next_token:
        entry["has_more"] = True
    return entry

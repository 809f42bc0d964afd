"""A job as each version of the API shows it."""

from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.paging import decode_token, encode_token
from fake_databricks.services.jobs.definition.defaults import KEYED_ARRAYS, as_single_task
from fake_databricks.services.jobs.definition.saved_jobs import Job

ARRAY_PAGE = 100


def page_arrays(document: Json, names: tuple[str, ...], token: str | None) -> tuple[Json, str | None]:
    """Version 2.2 pages all of a document's long arrays together."""
    start = max(decode_token(token, int), 0) if token else 0
    cut = {name: document[name][start : start + ARRAY_PAGE] for name in names if name in document}
    more = any(len(document[name]) > start + ARRAY_PAGE for name in cut)
    return without_empty(**document | cut), encode_token(start + ARRAY_PAGE) if more else None


def show_job(job: Job, owner: str, version: str, token: str | None = None) -> Json:
    settings, next_token = job.settings, None
    if version == "2.0" and job.single_task:
        settings = as_single_task(settings)
    if version == "2.2":
        settings, next_token = page_arrays(settings, tuple(KEYED_ARRAYS), token)
    run_as = job.settings.get("run_as", {})
    return without_empty(
        job_id=job.job_id,
        created_time=job.created_time,
        creator_user_name=job.creator,
        run_as_user_name=run_as.get("user_name") or run_as.get("service_principal_name") or owner,
        run_as_owner=True,
        settings=settings,
        next_page_token=next_token,
    )


def list_entry(job: Job, owner: str, version: str, expand_tasks: bool) -> Json:
    entry = show_job(job, owner, version)
    if entry.pop("next_page_token", None) and expand_tasks:
        entry["has_more"] = True
    if not expand_tasks:
        entry["settings"] = {
            key: value for key, value in entry["settings"].items() if key not in ("tasks", "job_clusters")
        }
    return entry

"""This module says which function makes the page at each path."""

from collections.abc import Callable

from fake_databricks.api.http.browsers import STRAY_PATH
from fake_databricks.api.pages.rendering import Page
from fake_databricks.api.pages.views import account, catalog, jobs, journal, overview, resources, runs, strays

PAGES: dict[str, Callable[..., Page]] = {
    "/": overview.overview,
    "/jobs": jobs.jobs_page,
    "/jobs/<int:job_id>": jobs.job_page,
    "/jobs/<int:job_id>/runs/<int:run_id>": runs.run_page,
    "/runs": runs.runs_page,
    "/pipelines": resources.pipelines_page,
    "/pipelines/<pipeline_id>": resources.pipeline_page,
    "/catalog": catalog.catalog_page,
    "/resources": resources.resources_page,
    "/resources/<slug>": resources.kind_page,
    "/resources/<slug>/<key>": resources.resource_page,
    "/findings": journal.findings_page,
    "/journal": journal.journal_page,
    "/journal/<int:number>": journal.call_page,
    "/account": account.account_page,
    "/account/<slug>": account.account_kind_page,
    "/account/<slug>/<key>": account.account_resource_page,
    STRAY_PATH: strays.stray_page,
}
"""Each function takes the visit and the values in the path."""

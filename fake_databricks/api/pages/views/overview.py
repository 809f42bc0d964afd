"""This module makes a workspace's first page."""

from collections.abc import Iterator
from typing import NamedTuple

from fake_databricks.account import Account
from fake_databricks.api.pages.rendering import Page
from fake_databricks.api.pages.views.account import account_page
from fake_databricks.api.pages.views.holdings import holdings_of
from fake_databricks.api.pages.views.jobs import job_rows
from fake_databricks.api.pages.views.journal import latest_failed_call
from fake_databricks.api.pages.visit import Visit

_LATEST = 10
_FRAGMENTS = {
    "pipeline": "joblist/pipelines/{id}",
    "cluster": "setting/clusters/{id}/configuration",
    "group": "setting/accounts/groups/{id}",
    "notebook": "workspace{id}",
}
"""The provider's `url` of such a resource is the first page's, with this after a `#`."""


class Signpost(NamedTuple):
    """A browser sends no fragment. So the page has a hidden link for each, and CSS shows the one that is meant."""

    fragment: str
    title: str
    href: str


def overview(visit: Visit) -> Page:
    if isinstance(visit.host, Account):
        return account_page(visit)
    jobs = visit.workspace.jobs.oldest_first
    runs = visit.workspace.runs.history.oldest_first()
    return Page(
        "overview.html",
        jobs=job_rows(visit, jobs[::-1][:_LATEST]),
        job_count=len(jobs),
        runs=runs[::-1][:_LATEST],
        run_count=len(runs),
        finding_count=len(visit.account.findings()),
        problem_count=len(visit.host.journal.problems),
        failed_call=latest_failed_call(visit),
        signposts=[] if visit.is_saved else list(_signposts(visit)),
    )


def _signposts(visit: Visit) -> Iterator[Signpost]:
    for job in visit.workspace.jobs.oldest_first:
        yield Signpost(f"job/{job.job_id}", f"job {job.settings['name']}", visit.link("jobs", job.job_id))
    holdings = holdings_of(visit, visit.workspace)
    for kind, fragment in _FRAGMENTS.items():
        for held in holdings.get(kind, ()):
            href = visit.link("resources", held.slug, held.key)
            yield Signpost(fragment.format(id=held.id), f"{kind} {held.name}", href)

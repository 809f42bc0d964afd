"""These functions gather what each page shows."""

from collections.abc import Sequence
from http import HTTPStatus
from itertools import chain
from typing import TypeVar

from fake_databricks.account import Account
from fake_databricks.api.pages.rendering import Page
from fake_databricks.api.pages.visit import Visit
from fake_databricks.core.errors import ApiError
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.views import output_view, run_view
from fake_databricks.services.jobs.views.drawing import draw

Row = TypeVar("Row")

_MAX_ROWS = 200
_MAX_ATTEMPTS = 1000


def overview(visit: Visit) -> Page:
    if isinstance(visit.host, Account):
        return account_page(visit)
    jobs = _newest_first(visit.workspace.jobs.oldest_first)
    runs = _newest_first(visit.workspace.runs.history.oldest_first())
    return Page("overview.html", jobs=jobs, runs=runs)


def run_page(visit: Visit, job_id: int, run_id: int) -> Page:
    history = visit.workspace.runs.history
    try:
        run = history.run_of(history.get(run_id))
    except ApiError as error:
        return Page("problem.html", HTTPStatus.NOT_FOUND, problem=error)
    attempts = _attempts_and_iterations(history, run)[:_MAX_ATTEMPTS]
    options = run_view.RunViewOptions("", "2.1")
    outputs = [(attempt, output_view.output(history, attempt, options, lambda _: "")) for attempt in attempts]
    span = max((run.end_time or visit.host.clock.now) - run.start_time, 1)  # The template divides by it.
    return Page("run.html", history=history, run=run, drawing=draw(run), outputs=outputs, span=span)


def catalog_page(visit: Visit) -> Page:
    try:
        return Page("catalog.html", tree=visit.workspace.metastore.tree)
    except ApiError as error:
        return Page("problem.html", HTTPStatus.NOT_FOUND, problem=error)


def account_page(visit: Visit) -> Page:
    directory = visit.account.identity.directory
    latest = _newest_first(directory.all())
    principals = [(each.kind, directory.name_of(each), directory.document(each)) for each in latest]
    return Page("account.html", account=visit.account, principals=principals)


def journal_page(visit: Visit) -> Page:
    journal = visit.host.journal
    return Page("journal.html", calls=_newest_first(list(journal)), problems=journal.problems)


def _newest_first(oldest_first: Sequence[Row]) -> list[Row]:
    return list(reversed(oldest_first[-_MAX_ROWS:]))


def _attempts_and_iterations(history: History, run: Run) -> list[Attempt]:
    attempts = []
    for attempt_id in chain.from_iterable(run.attempt_ids.values()):
        attempt = history.attempt(attempt_id)
        attempts.append(attempt)
        attempts += map(history.attempt, chain.from_iterable(attempt.iterations))
    return attempts

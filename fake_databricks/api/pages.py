"""These are read-only pages for a browser. Looking at one moves no clock, and leaves no trace in the journal."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import chain
from typing import TypeVar

from flask import Response, g, render_template

from fake_databricks.account import Account
from fake_databricks.api.http.exchange import RouteKind, current_exchange
from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core import masking
from fake_databricks.core.errors import ApiError
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.views import output_view, run_view
from fake_databricks.services.jobs.views.drawing import draw
from fake_databricks.workspace import Workspace

Row = TypeVar("Row")

api = ServiceBlueprint("pages", "", route_kind=RouteKind.PAGE)

_METHODS = ["GET", "OPTIONS"]
_MAX_ROWS = 200
_MAX_ATTEMPTS = 1000
_MAX_TEXT_LENGTH = 200_000
_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


@api.route("/", methods=_METHODS)
def overview() -> Response:
    if isinstance(current_exchange().host, Account):
        return account_page()
    workspace: Workspace = g.workspace
    with workspace.lock:
        jobs = _newest_first(workspace.jobs.oldest_first)
        runs = _newest_first(workspace.runs.history.oldest_first())
        return _page("overview.html", jobs=jobs, runs=runs)


@api.route("/jobs/<int:job_id>/runs/<int:run_id>", methods=_METHODS)
def run_page(job_id: int, run_id: int) -> Response:
    workspace: Workspace = g.workspace
    with workspace.lock:
        history = workspace.runs.history
        try:
            run = history.run_of(history.get(run_id))
        except ApiError as error:
            return _page("base.html", HTTPStatus.NOT_FOUND, problem=error)
        attempts = _attempts_and_iterations(history, run)[:_MAX_ATTEMPTS]
        options = run_view.RunViewOptions("", "2.1")
        outputs = [(attempt, output_view.output(history, attempt, options, _no_link)) for attempt in attempts]
        span = max(_elapsed_milliseconds(run), 1)  # The template divides by it.
        return _page("run.html", history=history, run=run, drawing=draw(run), outputs=outputs, span=span)


@api.route("/catalog", methods=_METHODS)
def catalog_page() -> Response:
    workspace: Workspace = g.workspace
    with workspace.lock:
        try:
            tree = workspace.metastore.tree
        except ApiError as error:
            return _page("base.html", HTTPStatus.NOT_FOUND, problem=error)
        return _page("catalog.html", tree=tree)


@api.route("/account", methods=_METHODS)
def account_page() -> Response:
    account = current_exchange().host.account
    with account.lock:
        directory = account.identity.directory
        latest = _newest_first(directory.all())
        principals = [(each.kind, directory.name_of(each), directory.document(each)) for each in latest]
        return _page("account.html", account=account, principals=principals)


@api.route("/journal", methods=_METHODS)
def journal_page() -> Response:
    journal = g.workspace.journal
    return _page("journal.html", calls=_newest_first(list(journal)), problems=journal.problems, as_json=_as_json)


def _page(template: str, status: int = HTTPStatus.OK, **values: object) -> Response:
    helpers = {"shown": _shown, "status": _status, "time": _time, "took": _took, "now": g.workspace.clock.now}
    text = render_template(template, host=current_exchange().host, **helpers, **values)
    response = reply(text.encode(), "text/html; charset=utf-8", status)
    response.headers["Content-Security-Policy"] = _SECURITY_POLICY
    return response


def _newest_first(oldest_first: Sequence[Row]) -> list[Row]:
    return list(reversed(oldest_first[-_MAX_ROWS:]))


def _attempts_and_iterations(history: History, run: Run) -> list[Attempt]:
    attempts = []
    for attempt_id in chain.from_iterable(run.attempt_ids.values()):
        attempt = history.attempt(attempt_id)
        attempts.append(attempt)
        attempts += map(history.attempt, chain.from_iterable(attempt.iterations))
    return attempts


def _no_link(attempt: Attempt) -> str:
    return ""


def _shown(text: object) -> str:
    """Masks the credentials in a user's text. Every such text passes through here, and the template then escapes it."""
    masked = masking.clean(g.workspace.journal.mask(str(text or "")), {})
    return masked[-_MAX_TEXT_LENGTH:]


def _status(item: Run | Attempt) -> str:
    if item.ending:
        return item.ending.result or item.ending.life_cycle
    return item.state


def _time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).strftime("%Y-%m-%d %H:%M:%S")


def _elapsed_milliseconds(item: Run | Attempt) -> int:
    end_time: int = item.end_time or g.workspace.clock.now
    return end_time - item.start_time


def _took(item: Run | Attempt) -> str:
    return f"{_elapsed_milliseconds(item) / 1000:g} s"


def _as_json(document: object) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False)

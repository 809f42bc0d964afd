"""Read-only pages for a browser. Looking moves no clock, and leaves no trace in the journal."""

import json
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint
from jinja2 import Environment, FileSystemLoader

from fake_databricks.api.http.exchange import Reply, exchange
from fake_databricks.core.errors import ApiError
from fake_databricks.services.jobs.scheduling.model import Attempt, Run, run_of
from fake_databricks.services.jobs.views import output_view, run_view

pages = Blueprint("pages", __name__)
_templates = Environment(loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)

_ROWS = 200
_MAX_TEXT = 200_000
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def _status(item: Run | Attempt) -> str:
    return item.ending.result or item.ending.life_cycle if item.ending else item.state


def _time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).strftime("%Y-%m-%d %H:%M:%S")


def _page(template: str, status: int = 200, **values: Any) -> Reply:
    from fake_databricks.core import masking

    workspace = exchange().workspace

    def shown(text: object) -> str:
        """Every text of a user's passes through this, and is then escaped by the template."""
        return masking.clean(workspace.journal.mask(str(text or "")), {})[-_MAX_TEXT:]

    def took(item: Run | Attempt) -> str:
        return f"{((item.end_time or workspace.clock.now) - item.start_time) / 1000:g} s"

    helpers = {"shown": shown, "status": _status, "time": _time, "took": took, "now": workspace.clock.now}
    text = _templates.get_template(template).render(**helpers, **values)
    return Reply(text.encode(), "text/html; charset=utf-8", status, (("Content-Security-Policy", _POLICY),))


@pages.get("/")
def overview() -> Reply:
    with (workspace := exchange().workspace).lock:
        runs = workspace.runs.history.oldest_first()[: -_ROWS - 1 : -1]
        return _page("overview.html", jobs=workspace.jobs.oldest_first[: -_ROWS - 1 : -1], runs=runs)


@pages.get("/jobs/<int:job_id>/runs/<int:run_id>")
def run_page(job_id: int, run_id: int) -> Reply:
    from fake_databricks.services.jobs.views.drawing import draw

    with (workspace := exchange().workspace).lock:
        try:
            run = run_of(workspace.runs.history.get(run_id))
        except ApiError as error:
            return _page("base.html", 404, problem=error)
        attempts = [
            each
            for attempt in run.all_attempts()
            for each in (attempt, *(a for series in attempt.iterations for a in series))
        ]
        outputs = {each: output_view.output(each, run_view.Asked("", "2.1"), lambda _: "") for each in attempts[:1000]}
        span = max((run.end_time or workspace.clock.now) - run.start_time, 1)
        return _page("run.html", run=run, drawing=draw(run), outputs=outputs, span=span)


@pages.get("/catalog")
def catalog_page() -> Reply:
    with (workspace := exchange().workspace).lock:
        return _page("catalog.html", root=workspace.metastore.root)


@pages.get("/journal")
def journal_page() -> Reply:
    journal = exchange().workspace.journal
    as_json = partial(json.dumps, indent=2, ensure_ascii=False)
    return _page("journal.html", calls=list(journal)[: -_ROWS - 1 : -1], problems=journal.problems, as_json=as_json)

"""This module turns a page into HTML."""

import json
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from fake_databricks.api.pages.visit import Visit
from fake_databricks.core import masking
from fake_databricks.services.jobs.scheduling.model import Attempt, Run

CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_MAX_TEXT_LENGTH = 200_000
_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)


class Page:
    """A page is a template with its values."""

    def __init__(self, template: str, status: int = HTTPStatus.OK, **values: object) -> None:
        self.template = template
        self.status = status
        self.values = values


def render(visit: Visit, page: Page, notice: str = "") -> bytes:
    now = visit.host.clock.now

    def shown(text: object) -> str:
        return masking.clean(visit.host.journal.mask(str(text or "")), {})[-_MAX_TEXT_LENGTH:]

    def took(item: Run | Attempt) -> str:
        return f"{((item.end_time or now) - item.start_time) / 1000:g} s"

    helpers = {"shown": shown, "status": _status, "time": _time, "took": took, "as_json": _as_json, "link": visit.link}
    template = _TEMPLATES.get_template(page.template)
    text = template.render(host=visit.host, now=now, notice=notice, **helpers, **page.values)
    return text.encode(errors="backslashreplace")


def _status(item: Run | Attempt) -> str:
    if item.ending:
        return item.ending.result or item.ending.life_cycle
    return item.state


def _time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).strftime("%Y-%m-%d %H:%M:%S")


def _as_json(document: object) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False)

"""This module turns a page into HTML. Every text that a template prints is masked here, and then escaped."""

from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from fake_databricks.api.pages import paging, secrecy, wording
from fake_databricks.api.pages.visit import Cleared, Visit

CONTENT_POLICY = Cleared("default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'")


class Page:
    """A page is a template with its values."""

    def __init__(self, template: str, status: int = HTTPStatus.OK, **values: object) -> None:
        self.template = template
        self.status = status
        self.values = values


def not_found(problem: object) -> Page:
    return Page("message.html", HTTPStatus.NOT_FOUND, heading="Not found", message=str(problem))


def render(visit: Visit, page: Page, notice: str = "") -> bytes:
    template = _TEMPLATES.get_template(page.template)
    text = template.render(page.values, visit=visit, link=visit.link, now=visit.host.clock.now, notice=notice)
    return text.encode(errors="backslashreplace")  # JSON can hold half of a surrogate pair, which UTF-8 cannot.


def _printed(visit: Visit, value: object) -> object:
    if value is None:
        return ""
    is_from_a_macro = hasattr(value, "__html__")
    if is_from_a_macro or isinstance(value, int | float):
        return value
    if isinstance(value, str):
        return secrecy.masked_text(visit, value)
    return secrecy.masked_json(visit, value)


def _with_visit(function: Callable[..., object]) -> Callable[..., object]:
    """Lets a template call a function without its first argument, the visit."""

    @pass_context
    def call(context: Context, /, *arguments: Any) -> object:
        return function(context["visit"], *arguments)

    return call


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    finalize=_with_visit(_printed),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["content_policy"] = CONTENT_POLICY
_TEMPLATES.filters.update(
    masked=_with_visit(secrecy.masked_document),
    json=_with_visit(secrecy.masked_json),
    excerpt=_with_visit(paging.excerpt),
    text_page=_with_visit(paging.text_page),
    time=wording.time,
    duration=wording.duration,
    number=wording.number,
    heading=wording.heading,
    state=wording.state,
    trigger=wording.trigger,
)

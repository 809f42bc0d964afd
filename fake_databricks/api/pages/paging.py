"""This module filters lists, and splits them and long texts into pages. Nothing is left out without a link to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Generic, NamedTuple, TypeVar

from fake_databricks.api.pages.secrecy import masked_text
from fake_databricks.api.pages.visit import Cleared, Visit

Row = TypeVar("Row")

ROWS_A_PAGE = 100
CHARACTERS_A_PAGE = 200_000
_EXCERPT_END_LENGTH = 1500
_MAX_DIGITS = 9


class Pager(NamedTuple):
    """A pager says which of a list's rows, or of a text's characters, are on this page."""

    parameter: str
    """The query has the page's number under this name."""
    number: int
    size: int
    total: int

    @property
    def last_number(self) -> int:
        return max(ceil(self.total / self.size), 1)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def stop(self) -> int:
        return min(self.number * self.size, self.total)


@dataclass(frozen=True)
class Listing(Generic[Row]):
    """A listing is one page of a list."""

    rows: Sequence[Row]
    pager: Pager
    counts: Mapping[str, int] = field(default_factory=dict)
    """How many rows each choice of the filter has. The empty name stands for all the rows."""


class TextPage(NamedTuple):
    """This is one page of a long text."""

    text: Cleared
    pager: Pager


class Excerpt(NamedTuple):
    """An excerpt is the start and the end of a text. A short text is all in `start`."""

    start: Cleared
    left_out: int = 0
    end: Cleared = Cleared()


def paged(visit: Visit, rows: Sequence[Row], parameter: str = "page") -> Listing[Row]:
    pager = _pager(visit, parameter, ROWS_A_PAGE, len(rows))
    return Listing(rows[pager.start : pager.stop], pager)


def filtered(
    visit: Visit, rows: Sequence[Row], text_of: Callable[[Row], str], **choices: Callable[[Row], object]
) -> Listing[Row]:
    """Gives a page of the rows whose text has each word of `search`, and that pass the choice that `show` names."""
    if words := visit.query.get("search", "").lower().split():
        rows = [row for row in rows if _has_all(text_of(row).lower(), words)]
    rows_by_choice = {"": rows} | {name: list(filter(passes, rows)) for name, passes in choices.items()}
    listing = paged(visit, rows_by_choice.get(visit.query.get("show", ""), rows))
    return replace(listing, counts={name: len(chosen) for name, chosen in rows_by_choice.items()})


def text_page(visit: Visit, text: str, parameter: str) -> TextPage:
    masked = masked_text(visit, text)
    pager = _pager(visit, parameter, CHARACTERS_A_PAGE, len(masked))
    return TextPage(Cleared(masked[pager.start : pager.stop]), pager)


def excerpt(visit: Visit, text: str) -> Excerpt:
    masked = masked_text(visit, text)
    left_out = len(masked) - 2 * _EXCERPT_END_LENGTH
    if left_out < _EXCERPT_END_LENGTH:
        return Excerpt(masked)
    return Excerpt(Cleared(masked[:_EXCERPT_END_LENGTH]), left_out, Cleared(masked[-_EXCERPT_END_LENGTH:]))


def _has_all(text: str, words: list[str]) -> bool:
    return all(word in text for word in words)


def _pager(visit: Visit, parameter: str, size: int, total: int) -> Pager:
    """A number past the end gives the last page, and anything that is no page's number gives the first."""
    first = Pager(parameter, 1, size, total)
    asked = visit.query.get(parameter, "")
    if not asked.isdecimal() or len(asked) > _MAX_DIGITS:
        return first
    return first._replace(number=min(max(int(asked), 1), first.last_number))

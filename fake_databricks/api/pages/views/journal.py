"""This module makes the pages of the journal, of one call, and of the findings."""

from http import HTTPStatus
from typing import NamedTuple

from fake_databricks.api.pages.paging import filtered, paged
from fake_databricks.api.pages.rendering import Page, not_found
from fake_databricks.api.pages.visit import Visit
from fake_databricks.control.journal import Call, Journal


class NumberedCall(NamedTuple):
    """The fake's first call has the number 1. A call keeps its number when the journal forgets older ones."""

    number: int
    call: Call

    @property
    def has_failed(self) -> bool:
        return bool(self.call.error) or not self.call.status


def journal_page(visit: Visit) -> Page:
    journal = visit.host.journal
    calls = _calls(visit)
    listing = filtered(
        visit,
        list(reversed(calls.values())),
        lambda row: f"{row.call} {row.call.rule or ''} {row.call.query} {row.call.body or ''}",
        failed=lambda row: row.has_failed,
        writes=lambda row: row.call.method not in ("GET", "HEAD"),
    )
    forgotten = min(calls) - 1 if calls else journal.recorded
    return Page("journal.html", calls=listing, forgotten=forgotten, problems=paged(visit, journal.problems, "problems"))


def call_page(visit: Visit, number: int) -> Page:
    row = _calls(visit).get(number)
    return Page("call.html", row=row) if row else not_found(f"The journal has no call {number}.")


def findings_page(visit: Visit) -> Page:
    return Page("findings.html", findings=filtered(visit, visit.account.findings(), str))


def latest_failed_call(visit: Visit) -> NumberedCall | None:
    """A client asks whether something exists before it makes it, so a read that finds nothing is passed over."""
    failed = (row for row in reversed(_calls(visit).values()) if row.has_failed)
    return next((row for row in failed if (row.call.method, row.call.status) != ("GET", HTTPStatus.NOT_FOUND)), None)


def _calls(visit: Visit) -> dict[int, NumberedCall]:
    return visit.remember("calls", lambda: _numbered(visit.host.journal))


def _numbered(journal: Journal) -> dict[int, NumberedCall]:
    while True:
        recorded = journal.recorded
        calls = list(journal)
        if journal.recorded == recorded:  # A call is recorded without the account's lock, so one may have come since.
            numbered = enumerate(calls, start=recorded - len(calls) + 1)
            return {number: NumberedCall(number, call) for number, call in numbered}

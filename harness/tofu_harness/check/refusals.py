"""This module finds the refusals that made a step fail. A provider also probes with calls that it expects to fail."""

from collections.abc import Iterable, Iterator, Sequence
from http import HTTPStatus
from typing import NamedTuple

from fake_databricks import Call, FakeDatabricks
from fake_databricks.core.json_objects import Json
from fake_databricks.core.rule_index import known_rules
from fake_databricks.core.rules import Finding, Subject
from tofu_harness.check.lines import mentions
from tofu_harness.check.origins import Origins
from tofu_harness.module.places import Place, Places
from tofu_harness.tofu import events

_STATEMENT_FAILED = "statement failed to execute"
"""This is all that a provider says of a failed SQL statement."""


class Failure(NamedTuple):
    """A failure is one error of a step, with the address that it befell."""

    text: str
    address: str | None


class Refused(NamedTuple):
    """This is a rule that caused a failure."""

    finding: Finding
    address: str | None


def failures_in(errors: Iterable[Json]) -> list[Failure]:
    return [Failure(f"{error['summary']} {error.get('detail', '')}", error.get("address")) for error in errors]


def first_place_in(errors: Iterable[Json], places: Places) -> Place:
    for file, line, address in map(events.place_of, errors):
        place = places.of_diagnostic(address, file, line)
        if place.file:
            return place
    return Place()


class RecentRefusals:
    """These are the refusals of one step. Make it when the step begins."""

    def __init__(self, fake: FakeDatabricks) -> None:
        self._fake = fake
        self._calls_before = fake.journal.recorded
        with fake.account.lock:
            fake.account.judge.refusals.clear()

    def behind(self, failures: Sequence[Failure], origins: Origins) -> Iterator[Refused]:
        """A refusal has caused a failure if the failure quotes it."""
        with self._fake.account.lock:
            by_rules = list(self._fake.account.judge.refusals)
        calls = [call for call in self._fake.journal.since(self._calls_before) if call.rule and call.error]
        refusals = list(dict.fromkeys([*by_rules, *(_refusal_of(call, by_rules) for call in calls)]))
        for failure in failures:
            text = _plain(self._fake.journal.mask(failure.text))
            resource = origins.resources.get(failure.address or "")
            values = resource.values if resource else {}
            if quoted := [refusal for refusal in refusals if _plain(refusal.problem) in text]:
                yield Refused(_best_for(values, quoted), failure.address)
            elif _STATEMENT_FAILED in text and (statement := _statement_about(values, calls)):
                yield Refused(_refusal_of(statement, by_rules), failure.address)


def _refusal_of(call: Call, by_rules: Sequence[Finding]) -> Finding:
    """The judge knows the subject of its own refusals. Those of the basic rules are only in the journal."""
    rule_id = call.rule or ""
    error = call.error or ""
    for refusal in by_rules:
        if refusal.rule == rule_id and refusal.problem in error:
            return refusal
    rule = known_rules().get(rule_id)
    return Finding(rule_id, error, rule.mend if rule else "", Subject("call", call.route))


def _best_for(values: Json, quoted: Sequence[Finding]) -> Finding:
    """One message may be a part of another, and several objects may have been refused in the same words."""
    names = [value for value in values.values() if isinstance(value, str)]
    return max(quoted, key=lambda refusal: (len(refusal.problem), refusal.about.name in names))


def _statement_about(values: Json, calls: Sequence[Call]) -> Call | None:
    failed = [call for call in calls if call.status == HTTPStatus.OK]
    names = [str(values[name]) for name in ("catalog_name", "schema_name", "name") if values.get(name)]
    for call in failed:
        statement = str((call.body or {}).get("statement", "")).replace("`", "")
        if mentions(statement, ".".join(names)):
            return call
    return failed[0] if len(failed) == 1 else None


def _plain(text: str) -> str:
    return " ".join(text.split()).removesuffix(".")

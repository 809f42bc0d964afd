"""This module holds one assumption as a report lists it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fake_databricks.core.masking import escape_unprintable

Kind = Literal["file", "cloud", "variable", "caller", "existing", "rule", "stand-in", "provisioner"]

_HEADINGS: dict[Kind, str] = {
    "file": "Written down",
    "cloud": "The cloud",
    "variable": "Variables",
    "caller": "Provider blocks that a caller would pass",
    "existing": "Taken to exist",
    "rule": "Invented to satisfy a rule",
    "stand-in": "Stood in for, and not checked",
    "provisioner": "Provisioners, left out",
}
_MAX_SHOWN_LENGTH = 200


@dataclass(frozen=True)
class Assumption:
    """An assumption is one thing that a check took for granted. Its fields are the keys of the JSON report."""

    kind: Kind
    """`file`, `cloud`, `variable`, `caller`, `existing`, `rule`, `stand-in` or `provisioner`."""
    subject: str
    """What it is about, such as `var.region` or `group 'analysts'`."""
    value: str = ""
    """What was assumed of it."""
    reason: str = ""
    """Why, or where it comes from."""

    def __str__(self) -> str:
        value = self.value if len(self.value) <= _MAX_SHOWN_LENGTH else f"{self.value[:_MAX_SHOWN_LENGTH]}..."
        text = f"{self.subject} = {value}" if value else self.subject
        return escape_unprintable(f"{text} ({self.reason})" if self.reason else text)


def masked(assumption: Assumption, mask: Callable[[str], str]) -> Assumption:
    """The name of what is taken to exist may come from a sensitive value of the user's."""
    if assumption.kind in ("existing", "rule"):
        return replace(assumption, subject=mask(assumption.subject))
    return assumption


def by_heading(assumptions: Sequence[Assumption]) -> dict[str, list[Assumption]]:
    groups = {heading: [each for each in assumptions if each.kind == kind] for kind, heading in _HEADINGS.items()}
    return {heading: group for heading, group in groups.items() if group}


def describe_assumptions(assumptions: Sequence[Assumption]) -> Iterator[str]:
    for heading, group in by_heading(assumptions).items():
        yield f"  {heading}:"
        yield from (f"    {each}" for each in group)

"""This module makes a text meet what its usage asks of it."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from tofu_harness.invent import patterns
from tofu_harness.usage.model import Usage

_EVERY_KIND_OF_CHARACTER = "Fake-value1!"
_MAX_JOINED_PATTERNS = 3


def choices_of(usage: Usage) -> list[Any]:
    """Returns the values that meet as many of the usage's choices as can be met. Nothing empty is among them."""
    left: list[Any] = []
    for choice in usage.choices:
        values = [value for value in choice if value not in (None, "")]
        left = [value for value in left if value in values] or left or values
    return left


def fits(text: str, usage: Usage) -> bool:
    if usage.choices and (choices := choices_of(usage)) and text not in choices:
        return False
    is_too_long = usage.most_length is not None and 0 < usage.most_length < len(text)
    if len(text) < usage.least_length or is_too_long:
        return False
    return all(patterns.matches(pattern, text) for pattern in usage.patterns)


def fitting(preferred: Sequence[str], usage: Usage) -> str:
    """Returns the first of these texts that fits, or else another that does. If none does, tofu will say so."""
    return next((text for text in _candidates(preferred, usage) if fits(text, usage)), _nearest(preferred[0], usage))


def _nearest(preferred: str, usage: Usage) -> str:
    """Patterns may be alternatives, which no text meets all at once."""
    if not usage.patterns:
        return preferred
    texts = (preferred, *patterns.samples(usage.patterns[0]))
    return next((text for text in texts if patterns.matches(usage.patterns[0], text)), preferred)


def _candidates(preferred: Sequence[str], usage: Usage) -> Iterator[str]:
    yield from preferred
    yield from (value for value in choices_of(usage) if isinstance(value, str))
    for text in _variations(preferred[-1], usage):
        yield text
        yield text.ljust(usage.least_length, "0")[: usage.most_length or None]


def _variations(plain: str, usage: Usage) -> Iterator[str]:
    yield plain
    shortest = [next(patterns.samples(pattern)) for pattern in usage.patterns[:_MAX_JOINED_PATTERNS]]
    for pieces in permutations([*shortest, plain]):
        yield "".join(pieces)
    for pattern in usage.patterns:
        yield from patterns.samples(pattern)
    yield _EVERY_KIND_OF_CHARACTER

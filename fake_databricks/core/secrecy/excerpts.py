"""This module finds the parts of secrets that an error quotes. An excerpt of a request may start or end inside one."""

from collections.abc import Iterable, Iterator
from typing import Any

from fake_databricks.core.secrecy.values import is_ordinary_word

_WINDOW = 8
"""An error that shares this many characters in a row with a request is taken to quote it."""


def quoted_parts(error: str, request: Any, masked_request: Any) -> list[str]:
    """Gives each part of `error` that stands in the request, and that masking has taken out of it."""
    secret_windows = set(_windows([error])).intersection(_windows(_texts_in(request)))
    secret_windows.difference_update(_windows(_texts_in(masked_request)))
    spans: list[tuple[int, int]] = []
    for start, window in enumerate(_windows([error])):
        if window in secret_windows:
            overlaps_the_last = spans and start < spans[-1][1]
            spans.append((spans.pop()[0] if overlaps_the_last else start, start + _WINDOW))
    parts = (error[start:end].strip() for start, end in spans)
    return [part for part in parts if not is_ordinary_word(part)]


def _windows(texts: Iterable[str]) -> Iterator[str]:
    return (text[start : start + _WINDOW] for text in texts for start in range(len(text) - _WINDOW + 1))


def _texts_in(document: Any) -> Iterator[str]:
    if isinstance(document, str):
        yield document
    elif isinstance(document, dict | list):
        for part in document.values() if isinstance(document, dict) else document:
            yield from _texts_in(part)

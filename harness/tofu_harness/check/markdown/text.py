"""This module puts users' text into Markdown, always as code.

Escaping would not do: GitHub and GitLab also turn `@name`, `#12` and `:smile:` into mentions, links and pictures.
"""

import re
from collections.abc import Iterable

from fake_databricks.core.masking import escape_unprintable

_MAX_SPAN_LENGTH = 500
_MAX_LINE_LENGTH = 1000
_MAX_LINES = 60
_BACKTICKS = re.compile("`+")


def code(text: str) -> str:
    """Gives a code span, which is one line whatever the text holds."""
    text = _shortened(escape_unprintable(text), _MAX_SPAN_LENGTH)
    ticks = _more_backticks_than(text)
    needs_padding = "`" in text or not text or text != text.strip()
    return f"{ticks} {text} {ticks}" if needs_padding else f"{ticks}{text}{ticks}"


def block(texts: Iterable[str], language: str = "text") -> str:
    """Gives a code block for the inside of a list's item. Of a long text, it keeps the start and the end."""
    lines = [line for text in texts for line in text.expandtabs().split("\n")]
    if len(lines) > _MAX_LINES:
        half = _MAX_LINES // 2
        lines = [*lines[:half], f"[... {len(lines) - 2 * half} lines cut ...]", *lines[-half:]]
    lines = [_shortened(escape_unprintable(line), _MAX_LINE_LENGTH) for line in lines]
    fence = _more_backticks_than("\n".join(["``", *lines]))
    return "\n".join(f"  {line}" for line in (fence + language, *lines, fence))


def _more_backticks_than(text: str) -> str:
    return max(_BACKTICKS.findall(text), key=len, default="") + "`"


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}[... {len(text) - length} characters cut]"

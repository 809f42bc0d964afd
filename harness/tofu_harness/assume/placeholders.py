"""This module tells a real value from a placeholder, which asks to be filled in."""

import re
from typing import Any

from fake_databricks.core.secrecy.fields import may_be_secret
from tofu_harness.assume.secrecy import holds_a_secret

_PLACEHOLDER = re.compile(
    r"<(?!\s)[\w\s./|-]+(?<!\s)>|^<[\w\s./|-]+>$|^\[[A-Z_ -]+\]$|^\{\{?\s*[A-Z_]+\s*\}?\}$|^\.{2,}$"
    r"|(?i:x{4,}|\byour[_ -]|(?:change|replace)[_ -]?me|placeholder|^(?:todo|tbd|redacted)$|[_ -]here$)"
)
_A_DOCUMENT = re.compile(r"\n|</|\b(?:array|map|struct)<", re.IGNORECASE)


def is_placeholder(value: object) -> bool:
    """Says whether a text asks to be filled in, as `<account id>` does."""
    return isinstance(value, str) and bool(_PLACEHOLDER.search(value)) and not _A_DOCUMENT.search(value)


def has_placeholder(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(has_placeholder, (*value, *value.values())))
    if isinstance(value, list):
        return any(map(has_placeholder, value))
    return is_placeholder(value)


def is_gap(value: object) -> bool:
    """A map whose keys are placeholders has no entry worth keeping."""
    return is_placeholder(value) or (isinstance(value, dict) and any(map(is_placeholder, value)))


def is_partly_filled_in(value: object) -> bool:
    """Says whether a value has real parts beside its placeholders. A mistake in those must not be replaced."""

    def has_a_real_part(part: object) -> bool:
        if is_gap(part):
            return False
        if isinstance(part, dict):
            return any(map(has_a_real_part, part.values()))
        return any(map(has_a_real_part, part)) if isinstance(part, list) else part not in (None, "")

    return has_placeholder(value) and has_a_real_part(value)


def without_secrets(value: Any, name: str = "") -> Any:
    """The value will be listed, so each secret in it becomes a placeholder."""
    if isinstance(value, dict):
        return {key: without_secrets(item, name if may_be_secret(name) else key) for key, item in value.items()}
    if isinstance(value, list):
        return [without_secrets(item, name) for item in value]
    is_secret = isinstance(value, str) and value and (may_be_secret(name) or holds_a_secret(value))
    return "<secret>" if is_secret else value

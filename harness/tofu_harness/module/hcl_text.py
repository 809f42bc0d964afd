"""This module writes a value as HCL."""

import json
import re

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_KEYWORDS = ("for", "null", "true", "false")
_CONTROL_CHARACTER = re.compile(r'[\x00-\x1f\x7f-\x9f\u2028\u2029"\\]')
_TEMPLATE_START = re.compile(r"[$%]+\{")
_SHORT_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", '"': r"\"", "\\": r"\\"}


def to_hcl(value: object) -> str:
    """The result is one line, and no text in it is taken for a template."""
    if isinstance(value, str):
        escaped = _CONTROL_CHARACTER.sub(lambda found: _SHORT_ESCAPES.get(found[0], f"\\u{ord(found[0]):04x}"), value)
        return '"' + _TEMPLATE_START.sub(_as_plain_text, escaped) + '"'
    if isinstance(value, dict):
        entries = ", ".join(f"{_key(key)} = {to_hcl(inner)}" for key, inner in value.items())
        return f"{{ {entries} }}" if entries else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(to_hcl, value))}]"
    return json.dumps(value)


def _as_plain_text(start: re.Match[str]) -> str:
    """A doubled sign is the usual escape, but HCL misreads it after a third."""
    signs = start[0].removesuffix("{")
    return f"{signs}{start[0]}" if len(signs) == 1 else "".join(f"\\u{ord(sign):04x}" for sign in signs) + "{"


def _key(key: str) -> str:
    return key if _IDENTIFIER.fullmatch(key) and key not in _KEYWORDS else to_hcl(key)

"""This module gives the ways in which a secret's value may be written in another text."""

import base64
import json
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

_SHORTEST_LINE = 16
_SHORTEST_BASE64 = 8
_ESCAPED_BY_GO = str.maketrans({character: f"\\u{ord(character):04x}" for character in "<>&"})
# Base64 writes each group of three bytes as four characters.
_GROUP_BYTES = 3
_BITS_IN_A_BYTE = 8
_BITS_IN_A_CHARACTER = 6


def spellings_of(secret: str) -> set[str]:
    """White space around a secret is no part of it: it often comes from a file that ends in a new line."""
    text = secret.strip()
    data = _bytes(text)
    # A log may indent the lines of a secret, or join them.
    lines = [line.strip() for line in text.splitlines()]
    quoted = {text, *_quoted(text)}
    return {
        *quoted,
        *(spelling for each in quoted for spelling in _in_json(each)),
        " ".join(text.split()),
        *(line for line in lines if len(line) >= _SHORTEST_LINE),
        quote(data),
        quote(data, safe=""),
        quote_plus(data),
        *(base64.b64encode(_bytes(whole)).decode() for whole in (text, secret)),
        *_inside_base64(data),
    }


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _in_json(text: str) -> set[str]:
    unescaped_letters = json.dumps(text, ensure_ascii=False)[1:-1]
    return {json.dumps(text)[1:-1], unescaped_letters, unescaped_letters.translate(_ESCAPED_BY_GO)}


def _quoted(text: str) -> set[str]:
    """These are the spellings between the quotes of JSON, Python, SQL and a shell."""
    return {
        *_in_json(text),
        repr(text)[1:-1],
        text.replace("'", "''"),
        text.replace("'", "\\'"),
        text.replace("\\", "\\\\").replace("'", "\\'"),
        text.replace("`", "``"),
        text.replace("'", "'\"'\"'"),
    }


def _inside_base64(data: bytes) -> Iterator[str]:
    """Yields the characters that depend on `data` alone, for each place in a group at which it may start."""
    for shift in range(_GROUP_BYTES):
        shifted = bytes(shift) + data
        start = shift + 1 if shift else 0
        end = len(shifted) * _BITS_IN_A_BYTE // _BITS_IN_A_CHARACTER
        if end - start >= _SHORTEST_BASE64:
            yield base64.b64encode(shifted)[start:end].decode()
            yield base64.urlsafe_b64encode(shifted)[start:end].decode()

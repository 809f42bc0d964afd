"""This module makes remote text fit to print, by removing escape sequences and hiding credentials.

Its work is linear in the length of the text, whatever the text holds.
"""

import base64
import json
import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeVar, cast

Document = TypeVar("Document")
"""A text, or any other JSON value."""

MASK = "***"
_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]?"  # A control sequence, such as a colour.
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\n]*+(?:\x1b\\)?"  # A control string, such as a link or a title.
    r"|\x1b[ -/]*+[0-~]?"  # Any other escape.
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"  # A control character, but for a tab or a new line.
)
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS|(?:ACCESS|PRIVATE|API)_?KEY", re.IGNORECASE)
_SHORTEST_SECRET = 6
_ACCESS_TOKEN = re.compile(r"d(?:api|ose|kea)[0-9a-f]{32}(?:-[0-9]+)?|(?<=[Bb]earer )[\w.~+/-]{16,}+=*+", re.ASCII)
_DOTTED_WORD = re.compile(r"[\w.-]++", re.ASCII)
_OBJECT_START = re.compile(r'\{\s*+"')
_MAX_GUESSES = 16
_SHORTEST_HEADER = len("eyJhbGciOjB9")  # This is {"alg":0} in base64.
_PARTS_OF_A_SIGNED_TOKEN = 3
_PARTS_OF_AN_ENCRYPTED_TOKEN = 5
# Base64 writes each group of three bytes as four characters.
_GROUP_BYTES = 3
_GROUP_CHARACTERS = 4


class _WebToken(NamedTuple):
    """This says where a JSON web token starts in its first part, and how many dotted parts it has."""

    start: int
    part_count: int


def clean(text: str, environment: Mapping[str, str]) -> str:
    """Hides the credentials of `environment`, and whatever has the form of an access token or a JSON web token."""
    text = re.sub(r"\r\n?", "\n", text)
    # Escapes go first, since a colour code can stand in the middle of a token.
    text = _ESCAPES.sub("", text)
    secrets = [value.strip() for name, value in environment.items() if _SECRET_NAME.search(name)]
    # The longest goes first, since one secret may hold another.
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    text = _DOTTED_WORD.sub(_without_web_tokens, text)
    return _ACCESS_TOKEN.sub(MASK, text)


def _without_web_tokens(dotted_word: re.Match[str]) -> str:
    """Hides each token in the word. What is glued on before a token, or follows it after a dot, stays."""
    parts = dotted_word[0].split(".")
    shown = []
    index = 0
    while index < len(parts):
        part = parts[index]
        is_last = index == len(parts) - 1
        token = None if is_last else _find_web_token(part)
        if token:
            shown.append(part[: token.start] + MASK)
            index += token.part_count
        else:
            shown.append(part)
            index += 1
    return ".".join(shown)


def _find_web_token(part: str) -> _WebToken | None:
    """Finds a token's header at the end of `part`. Text may be glued on before it, so each alignment is tried."""
    if len(part) < _SHORTEST_HEADER:
        return None
    for shift in range(_GROUP_CHARACTERS):
        if token := _find_aligned_web_token(part, shift):
            return token
    return None


def _find_aligned_web_token(part: str, shift: int) -> _WebToken | None:
    """Finds a header that starts a whole number of base64 groups after `shift`."""
    encoded = part[shift:]
    if len(encoded) % _GROUP_CHARACTERS == 1:  # No base64 has such a length.
        return None
    decoded = base64.urlsafe_b64decode(encoded + "==").decode("latin-1").rstrip()
    if '"alg"' not in decoded or not decoded.endswith("}"):
        return None

    object_starts = (match.start() for match in _OBJECT_START.finditer(decoded))
    aligned_starts = (start for start in object_starts if start % _GROUP_BYTES == 0)
    guesses = list(islice(aligned_starts, _MAX_GUESSES))
    for start in guesses:
        try:
            header = json.loads(decoded[start:])
        except (ValueError, RecursionError):
            continue
        if "alg" in header:
            groups_before = start // _GROUP_BYTES
            part_count = _PARTS_OF_AN_ENCRYPTED_TOKEN if "enc" in header else _PARTS_OF_A_SIGNED_TOKEN
            return _WebToken(shift + groups_before * _GROUP_CHARACTERS, part_count)
    if len(guesses) == _MAX_GUESSES:
        return _WebToken(0, _PARTS_OF_A_SIGNED_TOKEN)  # It is too tangled to tell quickly, so it is hidden.
    return None


def map_texts(change: Callable[[str], str], document: Document) -> Document:
    """Returns a copy of a JSON document in which each text is changed, be it a key or a value."""
    changed: Any = document
    if isinstance(document, str):
        changed = change(document)
    elif isinstance(document, dict):
        changed = {map_texts(change, key): map_texts(change, item) for key, item in document.items()}
    elif isinstance(document, list | tuple):
        changed = [map_texts(change, item) for item in document]
    return cast(Document, changed)


def escape_unprintable(text: str) -> str:
    """Writes control characters as Python does, so that a client can neither forge a line nor drive a terminal."""
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode() for character in text
    )

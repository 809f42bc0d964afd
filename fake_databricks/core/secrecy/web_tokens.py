"""This module finds JSON web tokens, and tells them from other dotted words such as the names of tables."""

import base64
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fake_databricks.core.secrecy.patterns import lazy_pattern

_DOTTED_WORD = lazy_pattern(r"(?<![\w.-])[\w-]*+\.[\w.-]++", re.ASCII)
_OBJECT_START = lazy_pattern(r'\{\s*+"')
_MAX_GUESSES = 16
_SHORTEST_HEADER = len("eyJhbGciOjB9")  # This is {"alg":0} in base64.
_HEADER_OPENING = lazy_pattern("ey[A-DI-L]|ew[k-r0-3]")  # In base64, a brace before a quote or white space.
_PARTS_OF_A_SIGNED_TOKEN = 3
_PARTS_OF_AN_ENCRYPTED_TOKEN = 5
# Base64 writes each group of three bytes as four characters.
_GROUP_BYTES = 3
_GROUP_CHARACTERS = 4


class _WebToken(NamedTuple):
    """This says where a JSON web token starts in its first part, and how many dotted parts it has."""

    start: int
    part_count: int


def web_tokens_in(text: str) -> Iterator[tuple[int, int]]:
    """Yields each token's start and end. What is glued on before a token, or follows it after a dot, is no part."""
    if not _HEADER_OPENING.search(text):
        return
    for word in _DOTTED_WORD.finditer(text):
        parts = word[0].split(".")
        index = 0
        position = word.start()
        while index < len(parts) - 1:
            token = _find_web_token(parts[index])
            count = token.part_count if token else 1
            end = position + len(".".join(parts[index : index + count]))
            if token:
                yield position + token.start, end
            index += count
            position = end + 1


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

"""Remote text made fit to print: no escape sequences and no credentials. Linear in the text's length."""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

MASK = "***"
_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]?"
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\n]*+(?:\x1b\\)?"
    r"|\x1b[ -/]*+[0-~]?"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS|(?:ACCESS|PRIVATE|API)_?KEY", re.IGNORECASE)
_SHORTEST_SECRET = 6
_ACCESS_TOKEN = re.compile(r"d(?:api|ose|kea)[0-9a-f]{32}(?:-[0-9]+)?|(?<=[Bb]earer )[\w.~+/-]{16,}+=*+", re.ASCII)
_DOTTED_WORD = re.compile(r"[\w.-]++", re.ASCII)
_OBJECT_START = re.compile(r'\{\s*+"')
_MAX_GUESSES = 16


def clean(text: str, environment: Mapping[str, str]) -> str:
    """Escapes go first, since a colour code can stand in the middle of a token."""
    text = _ESCAPES.sub("", re.sub(r"\r\n?", "\n", text))
    secrets = [value.strip() for name, value in environment.items() if _SECRET_NAME.search(name)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return _ACCESS_TOKEN.sub(MASK, _DOTTED_WORD.sub(_without_web_tokens, text))


def _without_web_tokens(word: re.Match[str]) -> str:
    """A signed token has three parts and an encrypted one five. What is glued on before or after stays."""
    parts, kept, index = word[0].split("."), [], 0
    while index < len(parts):
        if index + 1 < len(parts) and (header := _header_in(parts[index])):
            kept.append(parts[index][: header[0]] + MASK)
            index += header[1]
        else:
            kept.append(parts[index])
            index += 1
    return ".".join(kept)


def _header_in(part: str) -> tuple[int, int] | None:
    """Where a token's header starts in `part`, and how many parts the token has."""
    for shift in range(4 if len(part) >= len("eyJhbGciOjB9") else 0):
        if (len(part) - shift) % 4 == 1:
            continue
        text = base64.urlsafe_b64decode(part[shift:] + "==").decode("latin-1").rstrip()
        if '"alg"' not in text or not text.endswith("}"):
            continue
        starts = (found.start() for found in _OBJECT_START.finditer(text) if found.start() % 3 == 0)
        guesses = list(islice(starts, _MAX_GUESSES))
        for start in guesses:
            with suppress(ValueError, RecursionError):
                if "alg" in (header := json.loads(text[start:])):
                    return shift + start // 3 * 4, 5 if "enc" in header else 3
        if len(guesses) == _MAX_GUESSES:
            return 0, 3  # Too tangled to tell quickly, so it is hidden.
    return None

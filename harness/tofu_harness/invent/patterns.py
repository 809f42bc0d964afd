"""This module makes a short and readable text that a regular expression matches.

Libraries for this make random texts, full of spaces and signs that no name may have.
"""

import re
import string
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from typing import Any

_MAX_LENGTH = 4096
_FILLER = "fake"
_CHARACTERS = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "-_." + string.punctuation + " "
_TOKEN = re.compile(
    r"""(?P<nothing>\(\?[a-zA-Z-]+\)|\\[AzbB]|[$^])
    |(?P<opening>\((?:\?(?:P?<\w+>|[a-zA-Z-]*:))?)
    |(?P<one_of>\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]|\\x[0-9a-fA-F]{2}|\\[pP](?:\{\w+\}|\w)|\\.|\.)
    |(?P<repeat>(?:[*+?]|\{[0-9]+,?[0-9]*\})\??)
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)


def matches(pattern: str, text: str) -> bool:
    """A pattern that cannot be read is left for tofu to refuse."""
    compiled = _compiled(pattern)
    return compiled is None or bool(compiled.search(text.encode(errors="replace")))


@cache
def _compiled(pattern: str) -> Any:
    """RE2 has tofu's own dialect, and no pattern can make it slow."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error:
        return None


def samples(pattern: str) -> Iterator[str]:
    """Yields ever longer texts. They are meant to match, but the caller must see whether they do."""
    for length in (4, 1, 8, 12, 16, 32, 64):
        yield _Sampler(pattern, length).choice()


class _Sampler:
    """A sampler reads a pattern once, and repeats one character `length` times where the pattern lets it."""

    def __init__(self, pattern: str, length: int) -> None:
        self._tokens = _TOKEN.finditer(pattern)
        self._length = length

    def choice(self) -> str:
        """Reads to the end of the present group, and gives a text for its first branch that has one."""
        branches: list[list[str]] = [[]]
        characters = ""
        for token in self._tokens:
            pieces = branches[-1]
            if token["other"] == ")":
                break
            if token["other"] == "|":
                branches.append([])
            elif token["repeat"] and pieces:
                pieces[-1] = self._repeated(pieces[-1], characters, token["repeat"])
            elif token["opening"]:
                pieces.append(self.choice())
            elif token["one_of"]:
                characters = _characters_in(token["one_of"])
                pieces.append(characters[:1])
                continue
            elif token["other"]:
                pieces.append(token["other"])
            characters = ""
        return next(filter(None, map("".join, branches)), "")[:_MAX_LENGTH]

    def _repeated(self, piece: str, characters: str, repeat: str) -> str:
        least, most = _bounds(repeat)
        if len(characters) <= 1:
            return piece * least
        count = min(max(self._length, least), most)
        filler = _FILLER if set(_FILLER) <= set(characters) else characters[:10]
        return "".join(character for character, _ in zip(cycle(filler), range(count), strict=False))


def _bounds(repeat: str) -> tuple[int, int]:
    if not repeat.startswith("{"):
        return {"*": (0, _MAX_LENGTH), "+": (1, _MAX_LENGTH), "?": (0, 0)}[repeat[0]]
    least, comma, most = repeat.strip("{}?").partition(",")
    return min(int(least), _MAX_LENGTH), min(int(most or _MAX_LENGTH) if comma else int(least), _MAX_LENGTH)


def _characters_in(one_of: str) -> str:
    """Gives the characters that a class allows, the plainest first."""
    return "".join(character for character in dict.fromkeys(_CHARACTERS) if matches(one_of, character))

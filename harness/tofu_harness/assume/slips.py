"""This module tells a slip of the pen from another name."""

import re
from collections.abc import Collection
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+")
_NOTEBOOK_SUFFIX = re.compile(r"\.(?:py|sql|scala|r|ipynb)$")
_CACHED_NAMES = 4096
_SHORTEST_WORD = 3
_SHORTEST_WITH_A_WRONG_LETTER = 5
_SHORTEST_WITH_TWO_SLIPS = 9


def is_slip(written: str, meant: str, invented_words: Collection[str] = ()) -> bool:
    """`data-enginers` is a slip for `data_engineers`. `team_b` is none for `team_a`, and `etl2` is none for `etl`.

    A difference that lies in one of the `invented_words` is not the author's.
    """
    if written == meant or abs(len(written) - len(meant)) > _SHORTEST_WITH_TWO_SLIPS:
        return False
    shorter, longer = sorted((written, meant), key=len)
    if shorter.startswith("/") and _NOTEBOOK_SUFFIX.sub("", longer) == shorter:
        return True
    ours, theirs = _words_in(written), _words_in(meant)
    if "".join(ours) == "".join(theirs):
        return True
    if len(ours) != len(theirs):
        return False
    differing = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1 or any(word in invented_words for word in differing[0]):
        return False
    return _is_slip_in_a_word(*differing[0])


@lru_cache(_CACHED_NAMES)
def _words_in(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(name.lower()))


def _is_slip_in_a_word(written: str, meant: str) -> bool:
    if re.sub(r"\D", "", written) != re.sub(r"\D", "", meant):
        return False
    length = max(len(written), len(meant))
    if length < _SHORTEST_WORD:
        return False
    if length < _SHORTEST_WITH_A_WRONG_LETTER and len(written) == len(meant) and sorted(written) != sorted(meant):
        return False
    return _is_within(written, meant, 2 if length >= _SHORTEST_WITH_TWO_SLIPS else 1)


def _is_within(first: str, second: str, slips: int) -> bool:
    """A slip drops a letter, adds one, changes one, or swaps two."""
    same = next((place for place, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        return abs(len(first) - len(second)) <= slips
    if not slips:
        return False
    first, second = first[same:], second[same:]
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[:2] == second[:2][::-1]:
        rests.append((first[2:], second[2:]))
    return any(_is_within(*rest, slips - 1) for rest in rests)

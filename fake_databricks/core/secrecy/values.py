"""This module finds known secrets in a text, in a time that does not grow with their number."""

import re
from collections.abc import Iterator

from fake_databricks.core.secrecy.forms import Span
from fake_databricks.core.secrecy.patterns import lazy_pattern
from fake_databricks.core.secrecy.spellings import spellings_of

_SHORTEST_INSIDE_A_WORD = 8
_LONGEST_PIECE = 64
_SAMPLE_LENGTH = 4
_STRIDE = _SHORTEST_INSIDE_A_WORD - _SAMPLE_LENGTH + 1
"""If a text is sampled at this distance, one sample falls within the head of each long secret in it."""

_TOO_COMMON = lazy_pattern(r".?|\*+|[0-9]{1,3}|(?i:true|false|null|none)", re.DOTALL)
_ORDINARY_WORD = lazy_pattern(r"[A-Za-z][a-z_]{1,19}|[A-Z_]{2,20}|[0-9.]{1,7}|\w{2,3}")
# An escape such as \n or %20 is no part of the word after it.
_TOKEN = lazy_pattern(r"\\[nrt]|%[0-9a-f]{2}|[^\W_]++|\S")
_NAME_GOES_ON = lazy_pattern(r"[_-]|`?[./]`?\w")
_EMAIL = lazy_pattern(r"(?<!:)\w{1,20}+@[\w-]++\.")
_NAME_HAS_BEGUN = lazy_pattern(
    r"(?:[_/`-]|[\w`]\.|\b(?:catalog|schema|database|table|view|volume|function|column|job|task|pipeline|scope|group"
    r"|exists) ['\"]?)\Z"
)
_CONTEXT_LENGTH = 12
_WORDS_OF_TOFU = lazy_pattern(
    r"(?<![\w./-])(?=[\w./-]*?(?:\bdatabricks_\w++\.|\bmodule\.|\.tf\b|\.tofu\b))[\w./-]++"
    r"|\((?:create|update|replace|delete)[,)]|\bcannot (?:create|read|update|delete)\b"
)
"""No variable can be a part of a block's address, of its file's name or of its action."""


def is_ordinary_word(text: str) -> bool:
    """Says whether a text could as well be a name as a secret, as `analytics` could."""
    return bool(_ORDINARY_WORD.fullmatch(text))


class KnownValues:
    """This is an index of secrets in all their spellings. It ignores case, since a service may lower a value.

    One thread may add to it while others search, since an entry is replaced and never changed.
    """

    def __init__(self) -> None:
        self._added: set[tuple[str, bool]] = set()
        # A long spelling counts anywhere. It is kept in pieces, so that no comparison is long.
        self._pieces: set[str] = set()
        self._lengths_by_head: dict[str, frozenset[int]] = {}
        self._samples: set[str] = set()
        # A short spelling, or an ordinary word, counts only as a whole word.
        self._lengths_by_token: dict[str, frozenset[int]] = {}
        self._short: set[str] = set()
        self._words: set[str] = set()

    def add(self, secret: str, *, in_names: bool = False) -> bool:
        """Says whether the secret is new. With `in_names`, it counts in names even if it is an ordinary word."""
        text = secret.strip()
        if (secret, in_names) in self._added or _TOO_COMMON.fullmatch(text):
            return False
        self._added.add((secret, in_names))
        for spelling in spellings_of(secret):
            folded = _folded(spelling)
            if spelling == text and is_ordinary_word(text) and not in_names:
                self._add_whole(folded, self._words)
            elif len(folded) < _SHORTEST_INSIDE_A_WORD:
                self._add_whole(folded, self._short)
            else:
                self._add_long(folded)
        return True

    def _add_whole(self, spelling: str, kept: set[str]) -> None:
        kept.add(spelling)
        _note_length(self._lengths_by_token, _TOKEN.findall(spelling)[0], len(spelling))

    def _add_long(self, spelling: str) -> None:
        last_start = max(len(spelling) - _LONGEST_PIECE, 0)
        for start in (*range(0, last_start, _LONGEST_PIECE), last_start):
            piece = spelling[start : start + _LONGEST_PIECE]
            self._pieces.add(piece)
            _note_length(self._lengths_by_head, piece[:_SHORTEST_INSIDE_A_WORD], len(piece))
            self._samples.update(piece[offset : offset + _SAMPLE_LENGTH] for offset in range(_STRIDE))

    def find(self, text: str, *, is_name: bool) -> list[Span]:
        """Returns where the secrets are. An ordinary word is passed over in a name, and where it is used as one."""
        folded = _folded(text)
        spans = list(self._long_in(folded)) if self._pieces else []
        if self._lengths_by_token and not self._lengths_by_token.keys().isdisjoint(_TOKEN.findall(folded)):
            spans += self._whole_in(folded, is_name)
        return _but_words_of_tofu(text, spans) if spans else []

    def _long_in(self, text: str) -> Iterator[Span]:
        samples = self._samples
        hits = [at for at in range(0, len(text), _STRIDE) if text[at : at + _SAMPLE_LENGTH] in samples]
        for hit in hits:
            for start in range(max(hit - _STRIDE + 1, 0), hit + 1):
                for length in self._lengths_by_head.get(text[start : start + _SHORTEST_INSIDE_A_WORD], ()):
                    if text[start : start + length] in self._pieces:
                        yield start, min(start + length, len(text))

    def _whole_in(self, text: str, is_name: bool) -> Iterator[Span]:
        for token in _TOKEN.finditer(text):
            start = token.start()
            for length in self._lengths_by_token.get(token[0], ()):
                end = start + length
                found = text[start:end]
                if end > len(text) or (found[-1].isalnum() and text[end : end + 1].isalnum()):
                    continue
                if found in self._short or (found in self._words and not is_name and not _is_a_name(text, start, end)):
                    yield start, end


def _is_a_name(text: str, start: int, end: int) -> bool:
    """A word is used as a name in `main.analytics`, `/analytics/`, `analytics_daily` and `schema 'analytics'`."""
    return bool(
        _NAME_GOES_ON.match(text, end)
        or _NAME_HAS_BEGUN.search(text, max(start - _CONTEXT_LENGTH, 0), start)
        or _EMAIL.match(text, start)
    )


def _but_words_of_tofu(text: str, spans: list[Span]) -> list[Span]:
    """A secret such as `main` or `update` must not spoil `main.tf` or `databricks_job.main (update)`."""
    blanked = _WORDS_OF_TOFU.sub(lambda words: " " * len(words[0]), text)
    return [
        (start, end) for start, end in spans if not (blanked[start:end].isspace() and is_ordinary_word(text[start:end]))
    ]


def _note_length(lengths: dict[str, frozenset[int]], key: str, length: int) -> None:
    lengths[key] = lengths.get(key, frozenset()) | {length}


def _folded(text: str) -> str:
    """Each character stays in its place. The dotted I is the one whose lower case is two characters."""
    return text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower()

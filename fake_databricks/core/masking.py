"""This module hides secrets in texts and JSON documents, for the journal, the pages, logs and reports.

What counts as a secret is in `secrecy`. The work is linear in the length of the text, whatever the text holds.
"""

import json
import re
import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar, cast

from fake_databricks.core.secrecy import fields, forms
from fake_databricks.core.secrecy.fields import Holds
from fake_databricks.core.secrecy.patterns import lazy_pattern
from fake_databricks.core.secrecy.values import KnownValues, is_ordinary_word

Document = TypeVar("Document")
"""A text, or any other JSON value."""

MASK = "***"
_ESCAPES = lazy_pattern(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]?"  # A control sequence, such as a colour.
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\n]*+(?:\x1b\\)?"  # A control string, such as a link or a title.
    r"|\x1b[ -/]*+[0-~]?"  # Any other escape.
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"  # A control character, but for a tab or a new line.
)
_JSON_OPENING = lazy_pattern(r'\s*+[\[{][\s\[{]*+"')
_FLAG = lazy_pattern(r"--?[\w.-]++")
_VALUES_OF_A_PAIR = ("value", "values", "default", "default_value")
_DESCRIPTIONS = ("comment", "description", "lifetime_seconds")
_SHORTEST_IN_AN_ENVIRONMENT = 6
_WORKING_FOLDERS = ("PWD", "OLDPWD")
_CACHED_TEXTS = 4096
_LONGEST_CACHED_TEXT = 300


class Masker:
    """A masker hides what is a secret by its field's name or by its form, and the values that it has been told of.

    `is_in_use` says whether some object has a word for its name.
    """

    def __init__(self, is_in_use: Callable[[str], bool] = lambda word: False) -> None:
        self._is_in_use = is_in_use
        self._words_in_use: set[str] = set()
        self._known = KnownValues()
        self._adding = threading.Lock()
        self._cached_text = lru_cache(_CACHED_TEXTS)(self._new_text)

    def hide(self, *secrets: str, in_names: bool = False) -> None:
        """Masks these values from now on. An ordinary word stays where it is a name, unless `in_names` is set."""
        with self._adding:
            for secret in secrets:
                if self._known.add(secret, in_names=in_names):
                    # A new cache, since another thread may be about to write to the old one.
                    self._cached_text = lru_cache(_CACHED_TEXTS)(self._new_text)

    def mask(self, value: Document) -> Document:
        """Returns a text or a JSON document with `***` for each secret. A document keeps its shape."""
        masked = self._value(value, Holds.TEXT)
        # A word that comes alone has no field to say whether it is a name.
        if isinstance(value, str) and masked != value and is_ordinary_word(value) and self._names_something(value):
            masked = self.mask_name(value)
        return cast(Document, masked)

    def mask_name(self, name: str) -> str:
        """Masks a text that identifies something, such as a key or a path. A name with spaces is free text."""
        return self._text(name, " " not in name)

    def _names_something(self, word: str) -> bool:
        if word not in self._words_in_use and self._is_in_use(word):
            self._words_in_use.add(word)
        return word in self._words_in_use

    def _value(self, value: Any, holds: Holds) -> Any:
        if isinstance(value, dict):
            return self._object(value, holds)
        if isinstance(value, list | tuple):
            return self._list(value, holds)
        if holds is Holds.SECRET and not forms.is_harmless(str(value)):
            return MASK
        if not isinstance(value, str):
            return value
        if holds is not Holds.IDENTIFIER:
            return self._text(value, False)
        if is_ordinary_word(value):
            self._words_in_use.add(value)
        return self.mask_name(value)

    def _object(self, members: dict[Any, Any], holds: Holds) -> dict[Any, Any]:
        is_in_a_secret = holds is Holds.SECRET
        has_secret_value = is_in_a_secret or _names_a_secret(members.get("name")) or _names_a_secret(members.get("key"))
        # An object with a name or a scope describes a secret, as that of a credential does. Any other is the secret.
        is_all_secret = is_in_a_secret and "name" not in members and "scope" not in members
        masked = {}
        for key, value in members.items():
            held = fields.held_by(str(key))
            is_part_of_it = is_all_secret and (held is Holds.TEXT or key == "key") and key not in _DESCRIPTIONS
            if is_part_of_it or (has_secret_value and key in _VALUES_OF_A_PAIR):
                held = Holds.SECRET
            masked[self.mask_name(key) if isinstance(key, str) else key] = self._value(value, held)
        return masked

    def _list(self, items: list[Any] | tuple[Any, ...], holds: Holds) -> Any:
        masked = []
        previous = None
        for item in items:
            is_argument = _is_flag(previous) and _names_a_secret(previous) and not _is_flag(item)
            masked.append(self._value(item, Holds.SECRET if is_argument else holds))
            previous = item
        return masked if isinstance(items, list) else tuple(masked)

    def _text(self, text: str, is_name: bool) -> str:
        return self._cached_text(text, is_name) if len(text) <= _LONGEST_CACHED_TEXT else self._new_text(text, is_name)

    def _new_text(self, text: str, is_name: bool) -> str:
        masked = self._without_secrets(text, is_name)
        if "\x1b" in text:  # A colour code can stand in the middle of a secret.
            plain = self._without_secrets(without_escapes(text), is_name)
            if plain != without_escapes(masked):
                return plain
        return self._inside_json(masked) if _JSON_OPENING.match(masked) else masked

    def _without_secrets(self, text: str, is_name: bool) -> str:
        """All are found before any is hidden, since one secret may overlap another, or the name before it."""
        spans = self._known.find(text, is_name=is_name) + forms.secrets_in(text)
        parts: list[str] = []
        shown_from = 0
        for start, end in sorted(spans):
            if start > shown_from or not parts:
                parts += [text[shown_from:start], MASK]
            shown_from = max(shown_from, end)
        return "".join([*parts, text[shown_from:]])

    def _inside_json(self, text: str) -> str:
        """A text that has no secret stays as it is written."""
        try:
            document = json.loads(text)
            masked = self._value(document, Holds.TEXT)
            return text if masked == document else json.dumps(masked, ensure_ascii=False)
        except (ValueError, RecursionError):
            return text


def _names_a_secret(value: object) -> bool:
    return isinstance(value, str) and fields.is_secret(value)


def _is_flag(value: object) -> bool:
    return isinstance(value, str) and value.startswith("-") and bool(_FLAG.fullmatch(value))


def credentials_in(environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment variables that may be secrets."""
    return {
        name: value
        for name, value in environment.items()
        if len(value.strip()) >= _SHORTEST_IN_AN_ENVIRONMENT
        and name not in _WORKING_FOLDERS
        and fields.may_be_secret(name)
        and fields.held_by(name) is not Holds.IDENTIFIER
    }


def clean(text: str, environment: Mapping[str, str]) -> str:
    """Makes remote text fit to print: removes escape sequences, and hides secrets and those of `environment`."""
    return _masker_of(*credentials_in(environment).items()).mask(without_escapes(text))


@lru_cache(4)
def _masker_of(*variables: tuple[str, str]) -> Masker:
    masker = Masker()
    for name, value in variables:
        masker.hide(value, in_names=fields.is_secret(name))
    return masker


def without_escapes(text: str) -> str:
    """Removes escape sequences and control characters, but for tabs and new lines."""
    return _ESCAPES.sub("", re.sub(r"\r\n?", "\n", text))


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

"""This module invents a whole value: its kind comes from its usage, and its content from its names."""

import base64
import json
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tofu_harness.invent import meanings, texts
from tofu_harness.invent.blanks import World, drawn, filled
from tofu_harness.usage.model import ITEM, Sign, Usage, merged

TIMESTAMP = "2030-01-01T00:00:00Z"
NOTEBOOK_FILE = "tofu_harness_notebook.py"
"""The provider tells a notebook's language from the name of its source. The copy is given this file."""
_MAX_WORD_LENGTH = 16
_PLAIN_FIELDS = ("name", "id", "key", "value", "type", "path", "url")
_PRINCIPAL_FIELDS = ("group_name", "user_name", "service_principal_name")
_SHARED_FIELDS = ("catalog_name", "schema_name", "volume_name")
"""Entries of different variables refer to each other by these."""
_PLURAL = re.compile(r"(?:_(?:ids|arns|names|urls|cidrs|list|members|zones|subnets|emails|users|groups|admins))$")
_LABELS = re.compile(r"(?:^|_)(?:tags|labels)(?:_all)?$")
_FLAG = re.compile(r"^(?:is|has|use|enable|create|deploy)_|_(?:enabled|exists)$")
_DESCRIBED_WORDS = 8


class StringSet(list[str]):
    """This is a list that tofu must get as a set, since a `for_each` takes it as it is."""


@dataclass(frozen=True)
class Topic:
    """A topic says which value is wanted."""

    name: str
    """This ends in the value's own name, such as `aws_iam_role_arn`, or `teams_owner` for a field of a variable."""
    word: str
    """This is the name that the value should show, as an ARN does."""
    seed: str
    description: str = ""
    words: Mapping[str, str] = field(default_factory=dict)
    """These fill further blanks of a template."""
    is_well_named: bool = False
    """A provider's attribute is what its name says, wherever a module puts it."""
    is_element: bool = False
    """An element has the name of its collection."""

    def of_field(self, name: str) -> "Topic":
        own = snake_case(name)
        owner = self.name.rpartition("_")[2].removesuffix("s")
        if f"{owner}_{own}" in _SHARED_FIELDS or own in _SHARED_FIELDS:
            word = word_for(own if own in _SHARED_FIELDS else f"{owner}_{own}")
        elif own in _PLAIN_FIELDS:
            word = self.word
        else:
            word = word_for(f"{self.word.removeprefix('fake')}_{own}")
        return Topic(f"{self.name}_{own}", word, f"{self.seed}.{name}", words=self.words)

    def of_element(self, position: int) -> "Topic":
        word = f"{self.word}{position + 1}" if position else self.word
        return replace(self, word=word, seed=f"{self.seed}[{position}]", is_element=True)


def snake_case(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", name).lower()).strip("_")


def word_for(name: str) -> str:
    """Returns a name that nearly anything may have: short, in lower case, and with no sign in it."""
    words = snake_case(name).removeprefix("databricks_").split("_")
    if len("".join(words)) <= _MAX_WORD_LENGTH:
        return "fake" + "".join(words)
    # The last words say most, and the digits keep two long names apart.
    room = _MAX_WORD_LENGTH - 3
    while len(words) > 1 and len("".join(words)) > room:
        del words[0]
    return "fake" + "".join(words)[:room] + drawn(name, "digits", 3)


def invent(topic: Topic, usage: Usage, world: World) -> Any:
    kind = usage.declared or _kind_by_use(topic, usage)
    if kind == Sign.OBJECT:
        return _object(topic, usage, world)
    if kind == Sign.MAP:
        return _map(topic, usage, world)
    if kind == Sign.LIST:
        return _list(topic, usage, world)
    return _scalar(topic, usage, world, kind)


def fill_gaps(value: Any, is_gap: Callable[[Any], bool], topic: Topic, usage: Usage, world: World) -> Any:
    """Invents only those parts of a value that are gaps."""
    if is_gap(value):
        return invent(topic, usage, world)
    if isinstance(value, list):
        element = _element(usage, ITEM)
        return [fill_gaps(item, is_gap, topic.of_element(place), element, world) for place, item in enumerate(value)]
    if isinstance(value, dict):
        usages = {name: _inside(usage, merged([usage.at(name), usage.element]), name) for name in value}
        return {
            name: fill_gaps(item, is_gap, topic.of_field(name), usages[name], world) for name, item in value.items()
        }
    return value


def _kind_by_use(topic: Topic, usage: Usage) -> Sign:
    if usage.has(Sign.LIST):
        return Sign.LIST
    if usage.has(Sign.MAP | Sign.REPEATS) or (usage.fields and usage.element):
        return Sign.MAP
    if usage.fields:
        return Sign.OBJECT
    if usage.element:
        return Sign.LIST
    for sign in (Sign.BOOL, Sign.NUMBER, Sign.TEXT):
        if usage.has(sign):
            return sign
    if topic.is_element:
        return Sign.NONE
    names = [topic.name, *(snake_case(path) for path in usage.arguments if not path.endswith(ITEM))]
    if any(map(_LABELS.search, names)):
        return Sign.MAP
    if any(map(_PLURAL.search, names)) or usage.has(Sign.MAKES):
        return Sign.LIST
    is_a_flag = _FLAG.search(topic.name) and meanings.meaning_of(topic.name, is_specific=True) is None
    return Sign.BOOL if is_a_flag else Sign.NONE


def _object(topic: Topic, usage: Usage, world: World) -> dict[str, Any]:
    names = [name for name, inner in usage.fields.items() if not inner.may_be_left_out]
    # An entry is of no use unless it names something, even if each of the ways to do that is optional.
    principals = [name for name in _PRINCIPAL_FIELDS if name in usage.fields]
    if len(principals) > 1 and set(principals).isdisjoint(names):
        names.append(principals[0])
    if not names and topic.is_element:
        names = [name for name in usage.fields if name.endswith("name")][:1]
    return {name: invent(topic.of_field(name), _inside(usage, usage.fields[name], name), world) for name in names}


def _map(topic: Topic, usage: Usage, world: World) -> dict[str, Any]:
    """A map has the keys that the module reads, or else one of its own."""
    if usage.fields:
        fields = {name: merged([usage.element, inner]) for name, inner in usage.fields.items()}
        return _object(topic, Usage(fields=fields, arguments=usage.arguments), world)
    is_wanted = usage.declared or usage.least_length or usage.has(Sign.REPEATS) or _is_labels(topic, usage)
    if not is_wanted and usage.element in (None, Usage()):
        return {}  # Nothing shows what an entry is, and a provider or the service may look at it.
    entries = {}
    for position in range(max(usage.least_length, 1)):
        own = topic.of_element(position)
        key_topic = replace(own, name="key", description="")
        key_usage = merged([usage.key, Usage(arguments=[f"{path}.any_entry" for path in usage.arguments])])
        key = _scalar(key_topic, key_usage, world, Sign.TEXT)
        entries[key] = invent(
            replace(own, name=f"{own.name}_value") if _is_labels(topic, usage) else own, _element(usage, ".*"), world
        )
    return entries


def _is_labels(topic: Topic, usage: Usage) -> bool:
    return any(map(_LABELS.search, _names_of(topic, usage)))


def _list(topic: Topic, usage: Usage, world: World) -> list[Any]:
    needs_two = any(map(meanings.AT_LEAST_TWO.search, _names_of(topic, usage)))
    length = max(usage.least_length, 2 if needs_two else 1)
    if usage.most_length and usage.most_length >= usage.least_length:
        length = min(length, usage.most_length)
    element = _element(usage, ITEM)
    if usage.has(Sign.REPEATS) or not usage.has(Sign.LIST):
        element.add(usage.key or Usage())
    items = [
        invent(topic.of_element(position), merged([usage.at(str(position)), element]), world)
        for position in range(length)
    ]
    if usage.has(Sign.REPEATS) and all(isinstance(item, str) for item in items):
        return StringSet(items)
    return items


def _element(usage: Usage, step: str) -> Usage:
    return merged([usage.element, Usage(arguments=[path + step for path in usage.arguments])])


def _inside(outer: Usage, inner: Usage, name: str) -> Usage:
    return merged([inner, Usage(arguments=[f"{path}.{name}" for path in outer.arguments])])


def _scalar(topic: Topic, usage: Usage, world: World, kind: Sign) -> Any:
    meaning = _meaning(topic, usage, world)
    choices = texts.choices_of(usage)
    if kind == Sign.BOOL or (kind == Sign.TEXT and usage.has(Sign.BOOL)):
        flag = next((each for each in choices if isinstance(each, bool)), meaning is True)
        return flag if kind == Sign.BOOL else json.dumps(flag)
    if kind == Sign.NUMBER or usage.has(Sign.NUMBER):
        return _number(meaning, choices, usage)
    if not kind and isinstance(meaning, int):
        return meaning
    text = _text(topic, usage, world, meaning)
    return base64.b64encode(text.encode()).decode() if usage.has(Sign.BASE64) else text


def _number(meaning: object, choices: list[Any], usage: Usage) -> float:
    if choices:
        return next((each for each in choices if isinstance(each, int | float)), 1)
    if usage.least is not None and usage.most is not None and usage.least > usage.most:
        return (usage.least + usage.most) / 2  # No whole number lies between the bounds.
    number: float = int(str(meaning)) if str(meaning).isdecimal() else 1
    number = min(number, math.inf if usage.most is None else usage.most)
    return max(number, -math.inf if usage.least is None else usage.least)


def _text(topic: Topic, usage: Usage, world: World, meaning: object) -> str:
    if usage.decoded:
        document = usage.decoded
        is_read = document.fields or document.element or document.has(Sign.LIST)
        return json.dumps(invent(topic, document, world) if is_read else {})
    if "databricks_notebook.source" in usage.arguments and not topic.is_well_named:
        return NOTEBOOK_FILE
    if usage.has(Sign.FILE):
        return os.devnull
    if usage.has(Sign.TIMESTAMP):
        return TIMESTAMP
    if usage.has(Sign.CIDR):
        return filled("10.{octet}.0.0/16", topic.seed, world, {})
    preferred = [topic.word]
    if meaning is not None and not isinstance(meaning, bool):
        preferred.insert(0, str(meaning))
    return texts.fitting(preferred, usage)


def _names_of(topic: Topic, usage: Usage) -> list[str]:
    """What Databricks gets is checked, so its arguments come first."""
    arguments = sorted(map(snake_case, usage.arguments))
    of_databricks = [name for name in arguments if "databricks" in name.split("_")[:2]]
    if topic.is_well_named:
        return [topic.name] if topic.name.endswith(("_id", "_name", "_arn")) else [topic.name, *of_databricks]
    return [*of_databricks, topic.name, *(name for name in arguments if name not in of_databricks)]


def _phrases_in(description: str) -> list[str]:
    """`ARN of the IAM role` gives `iam_role_arn`, and `The role ARN, if any` gives `the_role_arn`."""
    first_clause = re.split(r"[.,;:(\n]| (?:to|for|that|which|where|in|used|with) ", description.strip())[0]
    words = snake_case(first_clause).split("_")[:_DESCRIBED_WORDS]
    if "of" not in words:
        return ["_".join(words)]
    head, owner = words[: words.index("of")], words[words.index("of") + 1 :]
    return ["_".join([*owner, *(word for word in head if word not in ("a", "an", "the"))])]


def _meaning(topic: Topic, usage: Usage, world: World) -> str | int | bool | None:
    names = _names_of(topic, usage)
    if not topic.name.endswith("name"):
        names += _phrases_in(topic.description)
    for is_specific in (True, False):
        for name in names:
            meaning = meanings.meaning_of(name, is_specific=is_specific)
            if isinstance(meaning, Mapping):
                meaning = meaning[world.cloud]
            if isinstance(meaning, str):
                words = {"name": topic.word, "kind": "things", "resource_group": "fakegroup", **topic.words}
                return filled(meaning, topic.seed, world, words)
            if meaning is not None:
                return meaning
    return None

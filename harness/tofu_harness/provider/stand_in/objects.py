"""This module gives a stood-in object its attributes. What is set is echoed, and what is only read is invented."""

import json
import re
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from fake_databricks.core.json_objects import Json
from tofu_harness.invent.blanks import World, drawn, filled
from tofu_harness.invent.values import StringSet, Topic, invent, word_for
from tofu_harness.module.configuration import TypeName
from tofu_harness.module.host_names import hosts_of
from tofu_harness.module.nested_blocks import block_behind
from tofu_harness.provider.stand_in.catalog import ADDRESS, Catalog
from tofu_harness.provider.stand_in.edits import KEY_MARK
from tofu_harness.provider.stand_in.well_known import (
    NAMING_ARGUMENTS,
    PREFIX_ARGUMENTS,
    WORKSPACE_TYPE,
    Known,
    well_known,
)
from tofu_harness.provider.stand_in.wire import UNKNOWN, has_unknown
from tofu_harness.usage.model import Sign, Usage

WorkspaceFor = Callable[[str, bool], int]
"""This gives the fake's workspace for an Azure id. It is also told whether the module makes that workspace."""

_NEVER_COLLECTIONS = ("id", "arn")
"""A module that takes one of these for a list or an object has made a mistake."""
_PLAIN_NAME = re.compile(r"[\w./-]+")


class Objects:
    """Each method takes a block's arguments as plain values, and returns the attributes that they leave open.

    `overrides` go by `type.name.attribute` or by `type.attribute`, with `data.` in front for a data source.
    """

    def __init__(
        self,
        catalog: Catalog,
        world: World,
        overrides: Mapping[str, Any],
        workspace_for: WorkspaceFor,
        workspace_deleted: Callable[[str], None],
    ) -> None:
        self.catalog = catalog
        self._world = world
        self._overrides = overrides
        self._workspace_for = workspace_for
        self._workspace_deleted = workspace_deleted
        self._lock = threading.Lock()
        self._made: Counter[str] = Counter()
        self.invented: dict[str, Any] = {}
        """These are the values that the module has read, by the keys that would override them."""

    def planned(self, type_name: TypeName, arguments: Json, prior: Json | None) -> Json:
        """An object keeps what it has until its name changes. It is never replaced."""
        block = _Instance(self.catalog, type_name, arguments)
        is_new = prior is None or _name_in(prior, arguments) != _name_in(arguments, arguments)
        attributes = {}
        for name, value in self._invent(block, "", {}).items():
            known = well_known(type_name.name, name)
            if self._override_key(block, name) or (known and known.is_default):
                attributes[name] = value
            elif prior is None or is_new or prior.get(name) is None:
                attributes[name] = _hidden(value) if name in block.nested else UNKNOWN
            else:
                attributes[name] = _overlaid(value, prior[name])
        return block.with_nested_blocks(attributes)

    def made(self, type_name: TypeName, arguments: Json) -> Json:
        """An object that is made again differs from the one before it."""
        block = _Instance(self.catalog, type_name, arguments)
        with self._lock:
            earlier = self._made[block.seed]
            self._made[block.seed] += 1
        return self._complete(block, str(earlier or ""))

    def gone(self, type_name: TypeName, object_id: object) -> None:
        """Notes that the object with this id is destroyed, or has given way to one of another name."""
        if type_name.name == WORKSPACE_TYPE:
            self._workspace_deleted(str(object_id).lower())

    def found(self, type_name: TypeName, arguments: Json) -> Json:
        return self._complete(_Instance(self.catalog, type_name, arguments), "")

    def result_of(self, function: str) -> Any:
        topic = Topic(function, word_for(function), function)
        return invent(topic, self.catalog.functions.get(function, Usage()), self._world)

    def _complete(self, block: "_Instance", repeat: str) -> Json:
        words = {}
        if block.type.name == WORKSPACE_TYPE:
            azure_id = self._attribute(block, "id", block.topic(repeat))
            workspace_id = self._workspace_for(str(azure_id).lower(), block.type.mode == "resource")
            words = {"own_workspace_id": str(workspace_id), "own_workspace_host": hosts_of(workspace_id)["azure"]}
        attributes = self._invent(block, repeat, words)
        for name, value in attributes.items():
            if not self._override_key(block, name) and block.usage.fields[name] != Usage():
                key = f"{block.address}.{name}"
                with self._lock:  # Of a block's instances, the same one is shown whichever comes first.
                    self.invented[key] = min(value, self.invented.get(key, value), key=str)
        return block.with_nested_blocks(attributes)

    def _invent(self, block: "_Instance", repeat: str, words: Mapping[str, str]) -> Json:
        topic = block.topic(repeat)
        topic = replace(topic, words={**topic.words, **words})
        return {name: self._attribute(block, name, topic) for name in block.open_attributes}

    def _override_key(self, block: "_Instance", name: str) -> str | None:
        of_the_type = block.address.rpartition(".")[0]
        return next(
            (key for key in (f"{block.address}.{name}", f"{of_the_type}.{name}") if key in self._overrides), None
        )

    def _attribute(self, block: "_Instance", name: str, of_the_object: Topic) -> Any:
        usage = block.usage.at(name)
        topic = replace(of_the_object, name=f"{block.type.name}_{name}")
        if key := self._override_key(block, name):
            return _as_used(self._overrides[key], usage)
        if (known := well_known(block.type.name, name)) and not usage.fields:
            return _as_used(self._from_table(known, block, topic), usage)
        if name in _NEVER_COLLECTIONS and usage.declared != Sign.NUMBER:
            usage = replace(usage, declared=Sign.TEXT)
        if name not in ("id", "arn", "name"):
            topic = replace(topic, seed=f"{topic.seed} {name}")
        if name in block.nested:
            return self._for_nested_blocks(block.nested[name], topic, usage)
        if usage.element and (listed := _listed_in(block.arguments, usage.element)):
            field, values = listed
            element = replace(usage.element, declared=Sign.OBJECT)
            items = [invent(topic.of_element(place), element, self._world) for place in range(len(values))]
            return [item | {field: value} for item, value in zip(items, values, strict=True)]
        return invent(topic, usage, self._world)

    def _for_nested_blocks(self, written: list[Any], topic: Topic, usage: Usage) -> Any:
        """Most providers give a block as a list, and newer ones as an object."""
        if usage.fields:
            return invent(topic, Usage(fields=usage.fields), self._world)
        element = Usage(declared=Sign.OBJECT, fields=(usage.element or Usage()).fields)
        return [invent(topic.of_element(place), element, self._world) for place in range(len(written))]

    def _from_table(self, known: Known, block: "_Instance", topic: Topic) -> Any:
        if known.same_as and block.arguments.get(known.same_as) is not None:
            return block.arguments[known.same_as]

        def fill(template: Any) -> Any:
            if not isinstance(template, str):
                return template
            for name, value in block.arguments.items():
                if isinstance(value, int) or (isinstance(value, str) and value.isdecimal()):
                    template = template.replace(f"{{{name}}}", str(value))
            # Azure writes a type with its API's version after an @.
            texts = {name: value.partition("@")[0] for name, value in block.arguments.items() if isinstance(value, str)}
            return filled(template, topic.seed, self._world, {**texts, "name": topic.word, **topic.words})

        return list(map(fill, known.value)) if isinstance(known.value, list) else fill(known.value)


class _Instance:
    """An instance is one object of a block, with the arguments that tofu has worked out for it."""

    def __init__(self, catalog: Catalog, type_name: TypeName, arguments: Json) -> None:
        self.type = type_name
        self.arguments = {name: value for name, value in arguments.items() if value is not None and name != ADDRESS}
        unnamed = f"{'' if type_name.mode == 'resource' else type_name.mode + '.'}{type_name.name}.this"
        written = arguments.get(ADDRESS)
        self.address, _, self._key = (written if isinstance(written, str) else unnamed).partition(KEY_MARK)
        stood_in = catalog.types[type_name]
        self.usage = catalog.usages.get(self.address, stood_in.usage) if written else stood_in.usage
        self.open_attributes = [
            name for name in stood_in.computed if name in self.usage.fields and name not in self.arguments
        ]
        self.nested = _nested_blocks(self.arguments)
        self._name = _name_in(self.arguments, self.arguments)

    @property
    def seed(self) -> str:
        """Two blocks that look the same thing up find the same thing."""
        if self.type.mode == "resource":
            return f"{self.address} {self._key} {self._name}"
        return f"{self.type.name} {json.dumps(self.arguments, sort_keys=True, default=str)}"

    def topic(self, repeat: str) -> Topic:
        seed = f"{self.seed} {repeat}"
        if isinstance(self._name, str):
            word = self._name if _PLAIN_NAME.fullmatch(self._name) else word_for(self._name)
            if any(self.arguments.get(name) == self._name for name in PREFIX_ARGUMENTS):
                word += drawn(seed, "digits", 4)
        else:
            word = word_for(self.address.rpartition(".")[2]) + drawn(seed, "letters", 4)
        words = {"kind": self.type.name.partition("_")[2]}
        group = self.arguments.get("name" if self.type.name.endswith("resource_group") else "resource_group_name")
        if isinstance(group, str):
            words["resource_group"] = group
        return Topic(self.type.name, word, seed, words=words, is_well_named=True)

    def with_nested_blocks(self, attributes: Json) -> Json:
        """A read of `identity[0].type` finds what the block `identity` says."""
        for name in attributes.keys() & self.nested.keys():
            written = self.nested[name]
            if UNKNOWN in written:
                attributes[name] = UNKNOWN
            else:
                attributes[name] = _overlaid(
                    attributes[name], written[0] if written and self.usage.at(name).fields else written
                )
        return attributes


def _name_in(values: Json, arguments: Json) -> object:
    """Gives the value of the first naming argument that the block sets."""
    return next((values.get(name) for name in NAMING_ARGUMENTS if arguments.get(name) not in (None, "")), None)


def _nested_blocks(arguments: Json) -> dict[str, list[Any]]:
    """Gathers the arguments that stand for nested blocks, by their kind."""
    blocks: dict[str, list[Any]] = {}
    places = {name: place for name in arguments if (place := block_behind(name))}
    for name in sorted(places, key=places.__getitem__):
        kind, _ = places[name]
        items = arguments[name] if isinstance(arguments[name], list) else [arguments[name]]
        blocks.setdefault(kind, []).extend(
            item | _nested_blocks(item) if isinstance(item, dict) else item for item in items
        )
    return blocks


def _listed_in(arguments: Json, element: Usage) -> tuple[str, list[Any]] | None:
    """A block that asks for `object_ids` finds one object for each, with that `object_id`."""
    for field in element.fields:
        values = arguments.get(f"{field}s")
        if isinstance(values, list) and not has_unknown(values):
            return field, values
    return None


def _as_used(value: Any, usage: Usage) -> Any:
    is_list_of_texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return StringSet(value) if is_list_of_texts and usage.has(Sign.REPEATS) else value


def _hidden(value: Any) -> Any:
    """Keeps the shape of a nested block, and makes each attribute in it unknown."""
    if isinstance(value, dict):
        return dict.fromkeys(value, UNKNOWN)
    return [_hidden(item) for item in value] if isinstance(value, list) else UNKNOWN


def _overlaid(under: Any, over: Any) -> Any:
    """Gives `over`, with any fields that only `under` has."""
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {name: _overlaid(under.get(name), value) for name, value in over.items()}
    if isinstance(under, list) and isinstance(over, list):
        padded = [*under, *[None] * len(over)]
        return type(under)(_overlaid(lower, upper) for lower, upper in zip(padded, over, strict=False))
    return under if over is None else over

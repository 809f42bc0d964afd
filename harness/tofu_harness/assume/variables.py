"""This module decides which of a module's variables need a value, and gives each one."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from tofu_harness.assume.caller import leads_to_the_account
from tofu_harness.assume.examples import Example, examples_in
from tofu_harness.assume.idle_variables import needed_to_assign, needed_to_make_anything
from tofu_harness.assume.placeholders import has_placeholder, is_gap, is_partly_filled_in, without_secrets
from tofu_harness.assume.secrecy import may_be_secret
from tofu_harness.invent import texts
from tofu_harness.invent.blanks import World
from tofu_harness.invent.values import NOTEBOOK_FILE, Topic, fill_gaps, invent, snake_case, word_for
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.expressions import Body, Literal, NotConstant, constant, dotted
from tofu_harness.module.provider_references import types_by_reference
from tofu_harness.module.variable_values import Computed, automatic_files, values_in
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.usage.model import Sign, Usage, merged
from tofu_harness.usage.tracing import Trace, variables_of

_CANNOT_BE_BLANK = re.compile(
    r"(?:data\.|provider\.)?\w+\.(?:name|display_name|bucket|location|region|(?:account|workspace|metastore)_id)"
    r"|.*\.(?:principal|user_name|group_name|url|role_arn|\w*project_id)"
)
_CANNOT_BE_NULL = re.compile(r"(?:data\.)?databricks_\w+\.(?:name|cluster_name|display_name)")
_MAX_TRIED_FIELDS = 6
_EMPTY: tuple[object, ...] = (None, "", [], {})


class Invented(NamedTuple):
    """This is the value that a variable was given."""

    value: Any
    reason: str
    """This is empty if it simply had none."""
    description: str


class Variables:
    """These are the values that one version is given. `given` names the variables that the user has set.

    The module's own values count, unless they are left to be filled in. The `earlier` version's values stay if they
    still fit, so that an upgrade shows no change that is only ours.
    """

    def __init__(
        self, copy: WorkingCopy, trace: Trace, given: Collection[str], world: World, earlier: Mapping[str, Invented]
    ) -> None:
        root = copy.root
        self._copy = copy
        self._trace = trace
        self._world = world
        self._earlier = earlier
        self._open = {name: body for name, body in variables_of(root).items() if name not in given}
        self._own_values = _defaults_of(root) | values_in(automatic_files(root.folder))
        self._usages = _with_hosts(copy, trace.variables)
        self._examples = examples_in(root.folder)
        self._optional_fields_tried: Counter[str] = Counter()
        self.invented: dict[str, Invented] = {}
        for name in self._open:
            if (reason := _lack_of(name, self._own_values, self._usages[name])) is not None:
                self.invent(name, reason)
        switched_off = [name for name in self._open if self._own_values.get(name) is False]
        idle = [*self.left_empty(), *switched_off]
        for name in sorted(needed_to_make_anything(copy, trace, idle)):
            self.invent(name, "with the module's own value, nothing would be made")
        for name in sorted(needed_to_assign(copy, trace, self.left_empty())):
            self.invent(name, "with the module's own value, no workspace would have its metastore")
        for name in idle:
            if name in earlier and name not in self.invented:
                self.invent(name, earlier[name].reason)

    def left_empty(self) -> list[str]:
        """Names the variables whose own value is null or empty, and that have not been given another."""
        return [name for name in self._open if name not in self.invented and self._own_values[name] in _EMPTY]

    def arguments_of(self, name: str) -> list[str]:
        """Returns the paths of the arguments that a variable goes into."""
        return self._usages[name].arguments

    def invent(self, name: str, reason: str) -> None:
        usage = self._usages[name]
        variable = self._open[name]
        own = self._own_values.get(name)
        if is_partly_filled_in(own) and not may_be_secret(variable):
            topic = _topic_of(variable)
            value = fill_gaps(without_secrets(own), is_gap, topic, usage, self._world)
            invented = Invented(value, reason, topic.description)
        else:
            invented = _value_for(variable, usage, self._examples.get(name), reason, self._world)
            if (earlier := self._earlier.get(name)) and _suits(earlier.value, invented.value, usage):
                invented = invented._replace(value=earlier.value)
        self.invented[name] = invented
        add_notebook_if_named(self._copy.root, invented.value)

    def invent_again(self) -> None:
        """Call this when the trace has learnt more."""
        self._usages = _with_hosts(self._copy, self._trace.variables)
        for name, invented in list(self.invented.items()):
            self.invent(name, invented.reason)

    def try_an_optional_field(self, name: str) -> bool:
        """A validation may ask for one of an object's optional fields. Returns False once each has been tried."""
        usage = merged([self._trace.variables[name]])
        fields = sorted((field for _, field in _optional_fields(usage)), key=lambda field: not field.has(Sign.TESTED))
        tried = self._optional_fields_tried[name]
        if name not in self.invented or tried >= min(len(fields), _MAX_TRIED_FIELDS):
            return False
        self._optional_fields_tried[name] += 1
        fields[tried].signs |= Sign.REQUIRED
        self._usages[name] = usage
        self.invent(name, self.invented[name].reason)
        return True

    def add_one_of(self, arguments: Collection[str]) -> bool:
        """A provider wants one of these arguments. An optional field for one is given, the cloud's own first."""
        fields = [
            (name, field_name, field)
            for name in self.invented
            for field_name, field in _optional_fields(self._usages[name])
            if field_name in arguments or any(path.rpartition(".")[2] in arguments for path in field.arguments)
        ]
        if not fields:
            return False
        of_the_cloud = [(name, key, field) for name, key, field in fields if self._world.cloud in key]
        name, _, field = (of_the_cloud or fields)[0]
        field.signs |= Sign.REQUIRED
        self.invent(name, self.invented[name].reason)
        return True


def _optional_fields(usage: Usage) -> Iterator[tuple[str, Usage]]:
    for name, part in (*usage.fields.items(), *([("", usage.element)] if usage.element else [])):
        yield from [(name, part)] if part.may_be_left_out else _optional_fields(part)


def _defaults_of(module: Configuration) -> dict[str, Any]:
    defaults = {}
    for name, variable in variables_of(module).items():
        if default := variable.value("default"):
            try:
                defaults[name] = constant(default)
            except NotConstant:
                defaults[name] = Computed()
    return defaults


def _lack_of(name: str, own_values: Mapping[str, Any], usage: Usage) -> str | None:
    """Says why a variable needs a value, or returns None if it has one."""
    if name not in own_values:
        return ""
    if has_placeholder(own_values[name]):
        return "the module's own value is a placeholder"
    if own_values[name] == "" and _must_not_be_blank(usage):
        return "the module's own value is blank"
    if own_values[name] is None and not usage.has(Sign.TESTED) and any(map(_CANNOT_BE_NULL.fullmatch, usage.arguments)):
        return "the module's own value is null"
    return None


def _must_not_be_blank(usage: Usage) -> bool:
    if usage.has(Sign.TESTED):
        return False
    is_an_identity = any(map(_CANNOT_BE_BLANK.fullmatch, usage.arguments))
    return is_an_identity or usage.has(Sign.CIDR) or not texts.fits("", usage)


def _with_hosts(copy: WorkingCopy, usages: Mapping[str, Usage]) -> dict[str, Usage]:
    """The host of the account's block must look like the account's.

    The only host of a workspace is that of the first, which is also the one that an assumed id names.
    """
    types = types_by_reference(copy)
    hosts = {name for name, usage in usages.items() if "provider.databricks.host" in usage.arguments}
    meanings: dict[str, str] = {}
    for block in copy.root.bodies("provider", 1):
        reference = ".".join(filter(None, (block.labels[0], dotted(block.value("alias")))))
        host = block.value("host")
        if host and types.get(reference) and leads_to_the_account(reference, types[reference]):
            meanings |= dict.fromkeys(hosts & Trace(copy).read_one(copy.root, host).variables.keys(), "account_host")
    of_workspaces = [name for name in hosts - meanings.keys() if "account" not in name]
    if len(of_workspaces) == 1:
        meanings[of_workspaces[0]] = "first_workspace_host"
    more = {name: merged([usages[name], Usage(arguments=[f"databricks.{each}"])]) for name, each in meanings.items()}
    return {**usages, **more}


def add_notebook_if_named(root: Configuration, value: object) -> None:
    """No other copy gets the file, since a `fileset` would see it."""
    path = root.folder / NOTEBOOK_FILE
    if NOTEBOOK_FILE in str(value) and not os.path.lexists(path):
        path.write_text("# Databricks notebook source\n")


def _topic_of(variable: Body) -> Topic:
    name = variable.labels[0]
    written = variable.value("description")
    description = str(written.value or "") if isinstance(written, Literal) else ""
    return Topic(snake_case(name), word_for(name), name, description)


def _value_for(variable: Body, usage: Usage, example: Example | None, reason: str, world: World) -> Invented:
    topic = _topic_of(variable)
    description = topic.description
    value = invent(topic, usage, world)
    is_the_fakes_own = any(str(own) in str(value) for own in world.own_ids)
    if example and not may_be_secret(variable) and not is_the_fakes_own and _suits(example.value, value, usage):
        return Invented(example.value, "; ".join(filter(None, [reason, f"from {example.file}"])), description)
    return Invented(value, reason, description)


def _suits(value: Any, invented: Any, usage: Usage) -> bool:
    """A value may be older than the variable's type or its validation."""
    if isinstance(invented, list):
        element = usage.element or Usage()
        return isinstance(value, list) and all(_suits(item, invented[0], element) for item in value)
    if isinstance(invented, dict):
        if not isinstance(value, dict):
            return False
        if usage.declared == Sign.OBJECT or usage.fields:
            return all(name in value and _suits(value[name], invented[name], usage.at(name)) for name in invented)
        like = next(iter(invented.values()), None)
        return like is None or all(_suits(item, like, usage.element or Usage()) for item in value.values())
    if isinstance(value, list | dict):
        return not usage.declared
    return not isinstance(value, str) or usage.has(Sign.BOOL) or texts.fits(value, usage)

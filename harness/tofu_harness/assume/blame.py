"""This module says which assumed values lie behind an error, and how to set them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from fake_databricks.core.json_objects import Json
from tofu_harness.assume.folder import FOLDER, PROVIDERS_FILE
from tofu_harness.module.block import Block
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.expressions import Body, Expression, ListOf, Literal, Loop, Name, ObjectOf, Template
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.native_syntax import parse_expression
from tofu_harness.module.places import Place, Places
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.tofu import events
from tofu_harness.usage.expressions import names_read_by
from tofu_harness.usage.model import Usage
from tofu_harness.usage.tracing import Trace

_NO_VALUE_CAUSES = re.compile(
    "Reference to undeclared|Unsupported (argument|block)|Call to unknown|Cycle|Duplicate"
    "|Invalid (resource type|data source|reference)|Value for unconfigurable|Too many|Not enough function"
)
_LACKS_A_BLOCK = re.compile(r"Insufficient (?P<kind>\w+) blocks")
_IS_NOT_THERE = re.compile("does not exist|not find|not found")
_LACKS_A_FIELD = re.compile(r'does not have an attribute named "(?P<name>[^"]+)"')
_VALIDATION_RULE = re.compile(r"checked by the validation rule at (?P<file>.+):(?P<line>[0-9]+),")
_OF_THE_MODULE = re.compile(r"(?:var|local|module|data|path)\.|[a-z0-9]+_\w+\.[\w-]+[.\[]")
_SHORTEST_TELLING_TEXT = 6
_MAX_SHOWN_LENGTH = 100
_MAX_HINTS = 4


class AssumedValue(NamedTuple):
    """An assumed value is a variable's."""

    value: Any
    where_to_set: str


class _Sources(NamedTuple):
    variables: list[str]
    attributes: list[str]


class _OnALine(NamedTuple):
    module: Configuration
    expressions: list[Expression]


class Blame:
    """`variables` gives the assumed ones, and `attributes` are the stand-in's. Both change while tofu runs."""

    def __init__(
        self, copy: WorkingCopy, variables: Callable[[], Mapping[str, AssumedValue]], attributes: Mapping[str, Any]
    ) -> None:
        self._copy = copy
        self._variables = variables
        self._attributes = attributes

    def describe(self, error: Json, places: Places) -> str:
        """Returns one of tofu's errors, at the user's own line, with the assumed values on that line."""
        place = _place_of(error, places)
        hints = self._hints(self._behind_error(error, place))
        if place.file and place.line:
            error = error | {"range": {"filename": place.file, "start": {"line": place.line}}}
        return "\n".join([events.describe(error), *hints])

    def variables_behind(self, error: Json, places: Places) -> Collection[str]:
        """Names all the root's variables that the failed expression depends on, assumed or not."""
        return self._behind_error(error, _place_of(error, places)).variables

    def may_be_ours(self, error: Json, places: Places) -> bool:
        return bool(self._hints(self._behind_error(error, _place_of(error, places))))

    def argument_at(self, error: Json, places: Places) -> Expression | None:
        found = self._expressions_at(_place_of(error, places))
        return found.expressions[0] if found else None

    def _behind_error(self, error: Json, place: Place) -> _Sources:
        lacking_block = _LACKS_A_BLOCK.fullmatch(error["summary"])
        found = self._expressions_at(place, lacking_block["kind"] if lacking_block else None)
        if not found or _NO_VALUE_CAUSES.match(error["summary"]):
            return _Sources([], [])
        module, expressions = found
        lacking_field = _LACKS_A_FIELD.search(error.get("detail", ""))
        if lacking_field and lacking_field["name"] in self._trace_of(module, expressions).absent_fields():
            return _Sources([], [])
        traversals = [each["traversal"] for each in error.get("snippet", {}).get("values", ())]
        return self._behind(module, _parts_named(traversals) or expressions)

    def hints(self, place: Place, text: str) -> list[str]:
        """A problem on an argument's line is traced from there. Any other counts for the values that it quotes."""
        if found := self._expressions_at(place):
            # A name that the module has partly written itself, and that is not there, is the module's own doing.
            if _IS_NOT_THERE.search(text) and isinstance(found.expressions[0], Template):
                return []
            return self._hints(self._behind(*found))
        variables = [name for name, assumed in self._variables().items() if _is_quoted(assumed.value, text)]
        attributes = [key for key, value in self._attributes.items() if _is_quoted(value, text)]
        return self._hints(_Sources(variables, attributes))

    def _hints(self, sources: _Sources) -> list[str]:
        hints = [self._about_variable(name) for name in sources.variables if name in self._variables()]
        return [*hints, *map(self._about_attribute, sorted(sources.attributes))][:_MAX_HINTS]

    def _trace_of(self, module: Configuration, expressions: list[Expression]) -> Trace:
        trace = Trace(self._copy)
        for expression in expressions:
            trace.read_one(module, expression)
        return trace

    def _behind(self, module: Configuration, expressions: list[Expression]) -> _Sources:
        trace = self._trace_of(module, expressions)
        names = [trace.names_in(each) for each in self._copy.modules.values()]
        attributes = [key for key in list(self._attributes) if any(_reads(each, key) for each in names)]
        return _Sources(sorted(trace.variables), attributes)

    def _expressions_at(self, place: Place, block_kind: str | None = None) -> _OnALine | None:
        """Gives the argument on a line, with each `for_each` around it that it uses.

        With `block_kind`, a resource begins on that line, and this gives what its blocks of that kind repeat over.
        """
        for module in self._copy.modules.values():
            for path, file in module.files.items():
                if place.line and str(module.shown / path.name) == place.file:
                    if block_kind:
                        expressions = _repeated_over(file, place.line, block_kind)
                    else:
                        expressions = file.templates_on(place.line) or _on_line(file.body(), place.line)
                    return _OnALine(module, expressions) if expressions else None
        return None

    def _about_variable(self, name: str) -> str:
        assumed = self._variables()[name]
        return (
            f"Hint: An assumed value may have caused this: var.{name} = {_shown(assumed.value)}. {assumed.where_to_set}"
        )

    def _about_attribute(self, key: str) -> str:
        return (
            f"Hint: An assumed value may have caused this: {key} = {_shown(self._attributes[key])}. "
            f"Set it under `attributes` in {self._copy.root.shown / FOLDER / PROVIDERS_FILE}."
        )


def _place_of(error: Json, places: Places) -> Place:
    source_range = error.get("range", {})
    file, line = source_range.get("filename"), source_range.get("start", {}).get("line")
    if rule := _VALIDATION_RULE.search(error.get("detail", "")):
        file, line = rule["file"], int(rule["line"])
    return places.of_diagnostic(error.get("address"), file, line)


def _repeated_over(file: Block, line: int, kind: str) -> list[Expression]:
    resources = [each.body() for each in file.blocks("resource", 2) if (at := each.written()) and at.line == line]
    repeated = [block for resource in resources for block in resource.nested("dynamic") if block.labels == (kind,)]
    return [collection for block in repeated if (collection := block.value("for_each"))]


def _on_line(body: Body, line: int) -> list[Expression]:
    found = [argument.value for argument in body.arguments.values() if argument.line <= line <= argument.last_line]
    if body.kind == "validation" and body.line == line:
        found += filter(None, [body.value("condition")])
    found += [expression for block in body.blocks for expression in _on_line(block, line)]
    iterator = body.labels[0] if body.kind == "dynamic" and body.labels else "each"
    if (collection := body.value("for_each")) and iterator in names_read_by(found).fields:
        found.append(_repeated(ListOf(tuple(found)), iterator, collection))
    return found


def _repeated(expression: Expression, iterator: str, collection: Expression) -> Loop:
    """Spells a `for_each` out as a loop, so that a trace sees what is read of each element."""
    entry = ObjectOf(((Literal("key"), Name("key")), (Literal("value"), Name("value"))))
    return Loop(None, iterator, Loop("key", "value", collection, entry), expression)


def _parts_named(traversals: list[str]) -> list[Expression]:
    """Tofu names the references in the part of an argument that failed. A loop's own mean nothing outside it."""
    if not all(map(_OF_THE_MODULE.match, traversals)):
        return []
    return list(filter(None, map(parse_expression, traversals)))


def _reads(names: Usage, key: str) -> bool:
    *block, attribute = key.split(".")
    usage = names.at(*block)
    return attribute in usage.fields or attribute in usage.of_any_element().fields


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value.values()]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts_in(item))
    elif len(str(value)) >= _SHORTEST_TELLING_TEXT:
        yield str(value)


def _is_quoted(value: object, text: str) -> bool:
    return any(each.lower() in text.lower() for each in _texts_in(value))


def _shown(value: object) -> str:
    text = to_hcl(value)
    return text if len(text) <= _MAX_SHOWN_LENGTH else f"{text[:_MAX_SHOWN_LENGTH]}..."

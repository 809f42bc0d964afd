"""This module follows usages through all the modules of a copy: back along locals, outputs and module arguments."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from fake_databricks.core.errors import SetupError
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.expressions import Body, Expression, dotted
from tofu_harness.module.working_copy import ModuleCall, WorkingCopy
from tofu_harness.usage.declared_types import undeclared_fields, usage_of_type
from tofu_harness.usage.expressions import Reader, names_read_by
from tofu_harness.usage.model import ITEM, Sign, Usage, merged

MODES = ("resource", "data", "ephemeral")
_NO_VALUES = ("provider", "providers", "depends_on", "ignore_changes", "replace_triggered_by", "iterator")
_REPEATING = ("count", "for_each")
_TELLING_ARGUMENTS = ("metastore", "storage_location")
"""That one of these is set changes what a block's other arguments may be, so it is a part of their paths."""
_MAX_ROUNDS = 50


class Trace:
    """A trace starts empty. It knows the usages that follow from what it has been given to read."""

    def __init__(self, copy: WorkingCopy, like: "Trace | None" = None) -> None:
        """`like` is another trace of the same copy, which saves reading its structure again."""
        self._copy = copy
        self._calls: list[ModuleCall] = like._calls if like else copy.calls()
        self._readers: dict[Path, Reader] = {
            folder: Reader(like._readers[folder].locals if like else _users_first(locals_of(module)))
            for folder, module in copy.modules.items()
        }

    def names_in(self, module: Configuration) -> Usage:
        return self._readers[module.folder].names

    @property
    def variables(self) -> dict[str, Usage]:
        """These are the root module's."""
        return self.names_in(self._copy.root).at("var").fields

    def of_instance(self, module: Configuration, mode: str, body: Body) -> Usage:
        """Returns the usage of each object that a resource's or a data source's block makes."""
        whole = self.names_in(module).at(*_reference(mode, body))
        if any(name in body.arguments for name in _REPEATING):
            return merged([whole.of_any_element(), Usage(whole.signs & Sign.ESCAPES)])
        return merged([whole, whole.element])

    def absent_fields(self) -> set[str]:
        """Names what is read of an object whose text or type rules it out. No value can mend such a read."""
        absent = set()
        for module in self._copy.modules.values():
            absent |= self._readers[module.folder].absent_fields
            for name, variable in variables_of(module).items():
                declared = usage_of_type(variable.value("type"))
                absent.update(undeclared_fields(self.names_in(module).at("var", name), declared))
        return absent

    def read_one(self, module: Configuration, expression: Expression) -> "Trace":
        """Finds what one expression depends on."""
        self._readers[module.folder].read(expression, Usage(Sign.ESCAPES))
        return self._follow()

    def read_all(self, lessons: Mapping[Expression, Usage] | None = None) -> "Trace":
        """Types and validations come first, as the first choices count for most."""
        for reader in self._readers.values():
            reader.lessons = lessons or {}
        for module in self._copy.modules.values():
            _read_variables(module, self._readers[module.folder])
        for module in self._copy.modules.values():
            _read_blocks(module, self._readers[module.folder])
        return self._follow()

    def _follow(self) -> "Trace":
        readers = self._readers.values()
        for _ in range(_MAX_ROUNDS):
            for reader in readers:
                reader.has_learnt = False
            for reader in readers:
                for name, value in reader.locals.items():
                    if name in reader.names.at("local").fields:
                        reader.read(value, merged([reader.names.at("local", name)]))
            for call in self._calls:
                self._follow_call(call)
            if not any(reader.has_learnt for reader in readers):
                break
        return self

    def _follow_call(self, call: ModuleCall) -> None:
        parent = self._readers[call.parent.folder]
        child = self._readers[call.child.folder]
        for body in call.bodies:
            outputs = self.of_instance(call.parent, "module", body)
            for output in call.child.bodies("output", 1):
                if output.labels[0] in outputs.fields and (value := output.value("value")):
                    child.read(value, outputs.at(output.labels[0]))
            with parent.binding("each") as (each,):
                for name, usage in list(child.names.at("var").fields.items()):
                    if value := body.value(name):
                        parent.read(value, usage)
            if each.fields and (collection := body.value("for_each")):
                parent.read(collection, _of_collection(each, Sign.REPEATS))


def trace_all(copy: WorkingCopy) -> Trace:
    try:
        return Trace(copy).read_all()
    except RecursionError:
        raise SetupError(f"{copy.root.shown}: an expression is nested too deeply to assume anything") from None


def plain_path(path: str) -> str:
    """Returns an argument's path as the provider has it, without the marks that a trace adds."""
    for mark in (ITEM, *(f"_with_{name}" for name in _TELLING_ARGUMENTS)):
        path = path.replace(mark, "")
    return path


def variables_of(module: Configuration) -> dict[str, Body]:
    """An override file changes only what it says of a variable."""
    variables: dict[str, Body] = {}
    for body in module.bodies("variable", 1):
        first = variables.get(body.labels[0], body)
        variables[body.labels[0]] = replace(first, arguments=first.arguments | body.arguments)
    return variables


def locals_of(module: Configuration) -> dict[str, Expression]:
    return {name: argument.value for body in module.bodies("locals") for name, argument in body.arguments.items()}


def _users_first(locals_: Mapping[str, Expression]) -> dict[str, Expression]:
    """Locals that refer to each other in a circle are left out. Tofu will refuse them."""
    uses = {name: list(names_read_by([value]).at("local").fields) for name, value in locals_.items()}
    while True:
        try:
            order = list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            uses = {name: used for name, used in uses.items() if name not in error.args[1]}
        else:
            return {name: locals_[name] for name in reversed(order) if name in uses}


def bodies_in(module: Configuration, mode: str) -> list[Body]:
    """A `check` block may have a data source of its own."""
    in_checks = [inner for check in module.bodies("check", 1) for inner in check.blocks if inner.kind == mode]
    return [body for body in (*module.bodies(mode, 2), *in_checks) if len(body.labels) == 2]


def _reference(mode: str, body: Body) -> tuple[str, ...]:
    return body.labels if mode == "resource" else (mode, *body.labels)


def _read_variables(module: Configuration, reader: Reader) -> None:
    variables = variables_of(module)
    for name, variable in variables.items():
        reader.note("var", Usage(fields={name: usage_of_type(variable.value("type"))}))
    for variable in variables.values():
        for validation in variable.nested("validation"):
            _read_body(reader, validation, None)


def _read_blocks(module: Configuration, reader: Reader) -> None:
    reader.note("local", Usage(fields={name: Usage() for name in reader.locals}))
    for mode in MODES:
        for body in bodies_in(module, mode):
            path = body.labels[0] if mode == "resource" else f"{mode}.{body.labels[0]}"
            path += "".join(f"_with_{name}" for name in _TELLING_ARGUMENTS if name in body.arguments)
            _read_repeated(reader, body, path, mode)
    for body in module.bodies("module", 1):
        _read_repeated(reader, body, None, "module")
    for body in module.bodies("provider", 1):
        _read_repeated(reader, body, f"provider.{body.labels[0]}", "provider")
    for kind, labels in (("output", 1), ("check", 1), ("import", 0)):
        for body in module.bodies(kind, labels):
            _read_repeated(reader, body, None, kind)


def _read_repeated(reader: Reader, body: Body, path: str | None, mode: str) -> None:
    """Reads a block at the top of a file, which may have a `count` or a `for_each`."""
    with reader.binding("each", "self") as (each, itself):
        _read_body(reader, body, path)
    makes = Sign.MAKES if mode in ("resource", "module") else Sign.NONE
    if count := body.value("count"):
        reader.read(count, Usage(Sign.NUMBER | makes))
    if collection := body.value("for_each"):
        reader.read(collection, _of_collection(each, Sign.REPEATS | makes))
    if itself.fields:
        first, *inner_names = _reference(mode, body)
        usage = Usage(element=itself)
        for name in reversed(inner_names):
            usage = Usage(fields={name: usage})
        reader.note(first, usage)


def _read_body(reader: Reader, body: Body, path: str | None) -> None:
    """`path` names the block among a provider's arguments, if it is one of those."""
    for name, value in _values_in(body):
        if name == "condition" and (path is None or body.kind.endswith("condition")):
            reader.read(value, Usage(Sign.HOLDS))
        else:
            lesson = reader.lessons.get(value) if reader.lessons else None
            reader.read(value, merged([lesson, Usage(arguments=[f"{path}.{name}"] if path else [])]))
    for block in body.blocks:
        if block.kind == "dynamic" and block.labels:
            _read_dynamic(reader, block, path and f"{path}.{block.labels[0]}")
        elif block.kind not in ("provisioner", "connection"):
            _read_body(reader, block, path and f"{path}.{block.kind}")


def _values_in(body: Body) -> Iterator[tuple[str, Expression]]:
    for name, argument in body.arguments.items():
        if name not in (*_NO_VALUES, *_REPEATING):
            yield name, argument.value


def _read_dynamic(reader: Reader, block: Body, path: str | None) -> None:
    with reader.binding(dotted(block.value("iterator")) or block.labels[0]) as (iterator,):
        for content in block.nested("content"):
            _read_body(reader, content, path)
    if collection := block.value("for_each"):
        reader.read(collection, _of_collection(iterator, Sign.NONE))


def _of_collection(iterator: Usage, signs: Sign) -> Usage:
    return Usage(signs, element=iterator.at("value"), key=iterator.at("key"))

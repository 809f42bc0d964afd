"""This module finds the texts that a module or its plan marks as sensitive, so that a masker can be told of them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fake_databricks.core.json_objects import Json
from fake_databricks.core.secrecy.fields import Holds, held_by
from fake_databricks.core.secrecy.values import is_ordinary_word
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.expressions import Attribute, Body, Expression, Literal, Name, NotConstant, constant
from tofu_harness.module.native_syntax import parse_expression
from tofu_harness.module.variable_values import automatic_files, values_in
from tofu_harness.module.working_copy import ModuleCall, WorkingCopy

_MARKED_WITH_THEIR_NEIGHBOURS = {"databricks_connection": ("host", "port", "base_path", "httpPath")}
"""The provider marks all of a connection's options, since some are credentials. These only say where it leads."""

_ValuesOfVariables = defaultdict[tuple[Path, str], list[Any]]
"""The key is a module's folder and a variable's name. Each call of the module gives it a value."""


class _Marked(NamedTuple):
    attribute: str
    text: str


def texts_of_plan(plan: Json) -> set[str]:
    """Reads the document that `tofu show -json` prints for a saved plan."""
    marked = list(_marked_in_resources(plan))
    declarations = plan.get("configuration", {}).get("root_module", {}).get("variables", {})
    for name, variable in plan.get("variables", {}).items():
        marked += _marked(variable.get("value"), declarations.get(name, {}).get("sensitive"))
    return {each.text for each in marked}


def words_in_names(plan: Json, texts: set[str]) -> set[str]:
    """Gives the ordinary words among `texts` of which the plan makes a name. Such a name is no coincidence."""
    names = [each.text for each in _marked_in_resources(plan) if held_by(each.attribute) is Holds.IDENTIFIER]
    all_names = "\n".join(names)
    words = filter(is_ordinary_word, map(str.strip, texts))
    return {word for word in words if re.search(rf"(?i)(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", all_names)}


def texts_of_variables(copy: WorkingCopy, files: Sequence[Path], environment: Mapping[str, str]) -> set[str]:
    """Gives the texts of each module's sensitive variables, as far as they can be read without a plan."""
    declared = [
        (module.folder, variable.labels[0])
        for module in copy.modules.values()
        for variable in module.bodies("variable", 1)
        if variable.value("sensitive") == Literal(True)
    ]
    if not declared:
        return set()
    values: _ValuesOfVariables = defaultdict(list)
    for name, value in _values_of_root(copy.root, files, environment):
        values[copy.root.folder, name].append(value)
    for call in copy.calls():
        for variable in call.child.bodies("variable", 1):
            values[call.child.folder, variable.labels[0]] += _values_passed(call, variable, values)
    return {each.text for variable in declared for each in _marked(values[variable], True)}


def _values_of_root(
    root: Configuration, files: Sequence[Path], environment: Mapping[str, str]
) -> Iterator[tuple[str, Any]]:
    given = values_in([*automatic_files(root.folder), *files])
    structured = root.structured_variables()
    for variable in root.bodies("variable", 1):
        name = variable.labels[0]
        if name in given:
            yield name, given[name]
        elif (text := environment.get(f"TF_VAR_{name}")) is not None:
            yield name, _constant(parse_expression(text), root) if name in structured else text
        else:
            yield name, _constant(variable.value("default"), root)


def _values_passed(call: ModuleCall, variable: Body, known: _ValuesOfVariables) -> list[Any]:
    argument = None
    for body in call.bodies:
        argument = body.value(variable.labels[0]) or argument
    match argument:
        case Attribute(Name("var"), name):
            return known[call.parent.folder, name]
        case _:
            return [_constant(argument or variable.value("default"), call.parent)]


def _constant(expression: Expression | None, module: Configuration) -> Any:
    locals_ = {name: argument.value for body in module.bodies("locals") for name, argument in body.arguments.items()}
    try:
        return constant(expression, locals_) if expression else None
    except NotConstant:
        return None


def _marked_in_resources(plan: Json) -> Iterator[_Marked]:
    for entry in (*plan.get("resource_changes", ()), *plan.get("resource_drift", ())):
        change = entry["change"]
        no_secrets = _MARKED_WITH_THEIR_NEIGHBOURS.get(entry["type"], ())
        for side in ("before", "after"):
            marked = _marked(change[side], change.get(f"{side}_sensitive"))
            yield from (each for each in marked if each.attribute not in no_secrets)


def _marked(value: Any, marks: Any, attribute: str = "") -> Iterator[_Marked]:
    """`True` marks a whole value, and an object or a list holds the marks of its parts."""
    if not marks:
        return
    if isinstance(value, str | int | float) and marks is True:
        yield _Marked(attribute, str(value))
    elif isinstance(value, dict):
        for key, part in value.items():
            yield from _marked(part, marks.get(key) if isinstance(marks, dict) else marks, key)
    elif isinstance(value, list):
        marks_of_parts = marks if isinstance(marks, list) else [marks] * len(value)
        for part, part_marks in zip(value, marks_of_parts, strict=False):
            yield from _marked(part, part_marks, attribute)

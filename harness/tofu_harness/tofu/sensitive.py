"""This module finds the texts that a module or its plan marks as sensitive, so that a masker can be told of them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fake_databricks.core.json_objects import Json
from fake_databricks.core.secrecy.fields import Holds, held_by
from fake_databricks.core.secrecy.values import is_ordinary_word
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.expressions import Expression, Literal, NotConstant, constant
from tofu_harness.module.native_syntax import parse_expression
from tofu_harness.module.variable_values import automatic_files, values_in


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
    all_names = "\n".join(names).lower()
    return {text for text in map(str.strip, texts) if is_ordinary_word(text) and text.lower() in all_names}


def texts_of_variables(root: Configuration, files: Sequence[Path], environment: Mapping[str, str]) -> set[str]:
    """Gives each text that a sensitive variable gets from its default, a variables file or the environment."""
    declared = [each for each in root.bodies("variable", 1) if each.value("sensitive") == Literal(True)]
    if not declared:
        return set()
    given = values_in([*automatic_files(root.folder), *files])
    values = []
    for variable in declared:
        name = variable.labels[0]
        if name in given:
            values.append(given[name])
        elif (text := environment.get(f"TF_VAR_{name}")) is not None:
            values.append(_constant(parse_expression(text)) if name in root.structured_variables() else text)
        else:
            values.append(_constant(variable.value("default")))
    return {each.text for each in _marked(values, True)}


def _constant(expression: Expression | None) -> Any:
    try:
        return constant(expression) if expression else None
    except NotConstant:
        return None


def _marked_in_resources(plan: Json) -> Iterator[_Marked]:
    for entry in (*plan.get("resource_changes", ()), *plan.get("resource_drift", ())):
        change = entry["change"]
        yield from _marked(change["before"], change.get("before_sensitive"))
        yield from _marked(change["after"], change.get("after_sensitive"))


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

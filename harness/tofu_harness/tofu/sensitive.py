"""This module finds the texts that a plan marks as sensitive, so that a report can hide them wherever they stand."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.expressions import Expression, Literal, NotConstant, constant
from tofu_harness.module.native_syntax import parse_expression
from tofu_harness.module.variable_values import automatic_files, values_in
from tofu_harness.tofu.differences import SENSITIVE

_SHORTEST_INSIDE_A_WORD = 6


def sensitive_texts(plan: Json) -> set[str]:
    """Reads the document that `tofu show -json` prints for a saved plan."""
    texts: set[str] = set()
    for entry in plan.get("resource_changes", ()):
        change = entry["change"]
        texts.update(_marked(change["before"], change.get("before_sensitive")))
        texts.update(_marked(change["after"], change.get("after_sensitive")))
    declarations = plan.get("configuration", {}).get("root_module", {}).get("variables", {})
    for name, variable in plan.get("variables", {}).items():
        texts.update(_marked(variable.get("value"), declarations.get(name, {}).get("sensitive")))
    return {text for text in texts if text.strip()}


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
    return {text for text in _marked(values, True) if text.strip()}


def _constant(expression: Expression | None) -> Any:
    try:
        return constant(expression) if expression else None
    except NotConstant:
        return None


def _marked(value: Any, marks: Any) -> Iterator[str]:
    """`True` marks a whole value, and an object or a list holds the marks of its parts."""
    if not marks:
        return
    if isinstance(value, str) and marks is True:
        yield value
    elif isinstance(value, dict):
        for key, part in value.items():
            yield from _marked(part, marks.get(key) if isinstance(marks, dict) else marks)
    elif isinstance(value, list):
        marks_of_parts = marks if isinstance(marks, list) else [marks] * len(value)
        for part, part_marks in zip(value, marks_of_parts, strict=False):
            yield from _marked(part, part_marks)


def without(texts: Collection[str], message: str) -> str:
    """Hides each text in any case, as the service may have lowered it. A short one is hidden only as a whole word."""
    in_lower_case = message.lower()
    present = sorted((text for text in texts if text.lower() in in_lower_case), key=len, reverse=True)
    if not present:
        return message
    return re.sub("|".join(map(_pattern_for, present)), SENSITIVE, message, flags=re.IGNORECASE)


def _pattern_for(text: str) -> str:
    if len(text) >= _SHORTEST_INSIDE_A_WORD:
        return re.escape(text)
    return rf"(?<![^\W_]){re.escape(text)}(?![^\W_])"

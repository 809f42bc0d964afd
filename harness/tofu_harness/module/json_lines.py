"""This module finds the lines of a JSON file's keys. The copy is written anew, so tofu's lines are not the user's."""

import json
import re
from collections.abc import Sequence
from functools import cached_property

import yaml

from tofu_harness.module.block import Written

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class JsonLines:
    """JSON's own parser keeps no positions, so the text is read again as YAML when a line is first asked for."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _whole_file(self) -> Written | None:
        try:
            root = yaml.compose(self._text.replace("\t", " "), yaml.SafeLoader)
            return _written("", root, root) if root else None
        except (yaml.YAMLError, RecursionError):
            return None

    def at(self, keys: Sequence[str]) -> Written | None:
        """Returns the first value to which these keys lead."""
        found = [self._whole_file] if self._whole_file else []
        for key in keys:
            found = [part for outer in found for part in outer.parts if part.name == key]
        return found[0] if found else None

    def templates_on(self, line: int) -> list[str]:
        """Returns the texts on a line that have something computed in them. No JSON string spans lines."""
        texts = _STRING.findall("".join(self._text.split("\n")[line - 1 : line]))
        return [json.loads(text) for text in texts if "${" in text]

    def way_to(self, line: int) -> list[tuple[str, int]]:
        """Each step to the innermost value on a line is a key, and a position among the values of that key."""
        steps = []
        outer = self._whole_file
        while outer:
            parts = outer.parts
            outer = next((part for part in parts if part.line <= line <= part.last_line), None)
            if outer:
                steps.append((outer.name, [part for part in parts if part.name == outer.name].index(outer)))
        return steps

    def line_of(self, steps: Sequence[tuple[str, int]]) -> int | None:
        """Follows the steps as far as they lead."""
        line = None
        parts = self._whole_file.parts if self._whole_file else []
        for key, position in steps:
            named = [part for part in parts if part.name == key]
            if position >= len(named):
                break
            line = named[position].line
            parts = named[position].parts
        return line


def _written(name: str, start: yaml.Node, value: yaml.Node) -> Written:
    literal = None
    parts = []
    if isinstance(value, yaml.MappingNode):
        parts = [part for key, inner in value.value for part in _entries(key, inner)]
    elif isinstance(value, yaml.ScalarNode) and "${" not in value.value:
        literal = value.value
    return Written(name, start.start_mark.line + 1, value.end_mark.line + 1, literal, parts)


def _entries(key: yaml.Node, value: yaml.Node) -> list[Written]:
    """A list of objects stands for several blocks of one kind."""
    if isinstance(value, yaml.SequenceNode):
        return [_written(key.value, item, item) for item in value.value]
    return [_written(key.value, key, value)]

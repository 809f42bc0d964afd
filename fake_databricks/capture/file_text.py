"""This module writes a capture as YAML."""

import textwrap
from collections.abc import Iterable
from typing import Any, ClassVar

import yaml

from fake_databricks.core.json_objects import Json, omit, pick

_WIDTH = 120
_UNTYPED_SERVICE = "node_types"
"""The fake serves these entries as they are written, and its loader takes a value with no tag for a string."""


class _PlainDumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


class _TaggingDumper(_PlainDumper):
    """This writes the type before each number and each boolean, as in `!!int 4`."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in rules if tag.endswith((":null", ":merge"))]
        for first, rules in _PlainDumper.yaml_implicit_resolvers.items()
    }


def yaml_of(file: Json) -> str:
    existing = {service: entries for service, entries in file["existing"].items() if entries}
    text = _dump(omit(file, "existing"), _PlainDumper, in_block=True) + "existing:\n"
    for service in existing:
        dumper = _TaggingDumper if service == _UNTYPED_SERVICE else _PlainDumper
        text += textwrap.indent(_dump(pick(existing, service), dumper), "  ")
    return text


def comments_of(lines: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, "# ", "#       ", break_long_words=False, break_on_hyphens=False)
    return "".join(f"{wrapper.fill(line)}\n" for line in lines)


def _dump(document: Json, dumper: type[_PlainDumper], *, in_block: bool = False) -> str:
    if not document:
        return ""
    flow_style = False if in_block else None
    return yaml.dump(
        document, Dumper=dumper, sort_keys=False, allow_unicode=True, width=_WIDTH, default_flow_style=flow_style
    )

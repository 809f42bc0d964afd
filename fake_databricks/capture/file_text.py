"""This module writes a capture as YAML."""

import textwrap
from collections.abc import Iterable

import yaml

from fake_databricks.core.json_objects import Json, omit, pick

_WIDTH = 120


class _PlainDumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def yaml_of(file: Json) -> str:
    existing = {service: entries for service, entries in file["existing"].items() if entries}
    text = _dump(omit(file, "existing"), in_block=True) + "existing:\n"
    for service in existing:
        text += textwrap.indent(_dump(pick(existing, service)), "  ")
    return text


def comments_of(lines: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, "# ", "#       ", break_long_words=False, break_on_hyphens=False)
    return "".join(f"{wrapper.fill(line)}\n" for line in lines)


def _dump(document: Json, *, in_block: bool = False) -> str:
    if not document:
        return ""
    flow_style = False if in_block else None
    return yaml.dump(
        document, Dumper=_PlainDumper, sort_keys=False, allow_unicode=True, width=_WIDTH, default_flow_style=flow_style
    )

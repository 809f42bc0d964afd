"""This module finds the secrets in XML and in YAML's blocks, where a value does not stand right after its name."""

import re
from collections.abc import Iterator

from fake_databricks.core.secrecy import fields
from fake_databricks.core.secrecy.patterns import lazy_pattern

_XML_ELEMENT = lazy_pattern(r"<(?P<name>[\w.-]++)(?:\s[^<>]*+)?>(?P<value>[^<]*+)</")
_XML_PROPERTY = lazy_pattern(r"<name>\s*+(?P<name>[\w.-]++)\s*+</name>\s*+<value>(?P<value>[^<]*+)")
_YAML_BLOCK = lazy_pattern(r"^(?P<indent>[ -]*+)(?P<name>[\w.-]++): ++[|>][-+0-9]{0,2}+ *+\r?\n", re.MULTILINE)
_LINE = lazy_pattern(r"(?P<indent> *+)(?P<words>[^\r\n]*+)\r?\n?")


def values_in_files(text: str) -> Iterator[tuple[int, int]]:
    """Gives where each value starts and ends whose name is that of a secret."""
    if "</" in text:
        for form in (_XML_ELEMENT, _XML_PROPERTY):
            yield from (match.span("value") for match in form.finditer(text) if fields.is_secret(match["name"]))
    if "\n" in text and (": |" in text or ": >" in text):
        yield from _lines_of_yaml_blocks(text)


def _lines_of_yaml_blocks(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while block := _YAML_BLOCK.search(text, position):
        position = block.end()
        if not fields.is_secret(block["name"]):
            continue
        for line in _LINE.finditer(text, position):
            if line["words"] and len(line["indent"]) <= len(block["indent"]):
                break
            position = line.end()
            yield line.span("words")

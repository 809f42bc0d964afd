"""This module holds what the compiled blocks of a contract share: their addresses, and the quoting of text.

An address depends on names alone, never on values, so that a changed value is an update and not a new resource.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fake_databricks.core.json_objects import Json

WAREHOUSE_ID = "${var.warehouse_id}"

_PLAIN_NAME = re.compile("[a-z0-9_]+")
_MAX_READABLE_LENGTH = 80
_DIGEST_LENGTH = 8


@dataclass(frozen=True)
class BlockAddress:
    """A block address names one resource or data source of the compiled module."""

    type: str
    label: str
    mode: Literal["resource", "data"] = "resource"

    def __str__(self) -> str:
        address = f"{self.type}.{self.label}"
        return f"data.{address}" if self.mode == "data" else address

    def reference(self, attribute: str) -> str:
        """Returns the template that reads one of the block's attributes, such as `${databricks_schema.gold.id}`."""
        return interpolated(f"{self}.{attribute}")


class CompiledBlock(NamedTuple):
    """A compiled block is one resource or data source, with its body in tofu's JSON syntax."""

    address: BlockAddress
    body: Json


def interpolated(expression: str) -> str:
    """Returns the template that tofu replaces with the value of an expression."""
    return "${" + expression + "}"


def escaped(text: str) -> str:
    """Returns the template that gives exactly this text. Tofu reads every string in a JSON module as a template.

    Tofu's own escapes, `$${` and `%%{`, go wrong after another `$`. So the signs before a brace become an expression.
    """
    return re.sub(r"[$%]+(?=\{)", lambda signs: interpolated(f'"{signs[0]}"'), text)


def label_for(*names: str) -> str:
    """Returns a valid block label that no other list of names gives.

    Plain names are joined with hyphens. Any others are simplified, and a digest keeps their labels apart.
    """
    joined = "-".join(names)
    if all(_PLAIN_NAME.fullmatch(name) for name in names) and not joined[0].isdigit():
        return joined
    readable = re.sub("[^a-z0-9_]+", "_", joined.lower())[:_MAX_READABLE_LENGTH]
    digest = hashlib.sha256(repr(names).encode()).hexdigest()[:_DIGEST_LENGTH]
    return f"_{readable}-{digest}"

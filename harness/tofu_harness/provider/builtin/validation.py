"""What the official provider refuses in a configuration before it plans, and what we refuse to imitate."""

from collections.abc import Iterator
from typing import Any

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.schema import Node
from tofu_harness.provider.builtin.values import UNKNOWN


def is_set(value: object) -> bool:
    return value is not UNKNOWN and value not in (None, [])


def _configured(node: Node, config: Json, prefix: str = "") -> Iterator[tuple[str, Node, Any, Json]]:
    """Each known value that is set: its path, its node, itself and its siblings."""
    for name, child in node.children.items():
        value: Any = config.get(name)
        if is_set(value):
            yield prefix + name, child, value, config
            for index, item in enumerate(value) if child.is_blocks else ():
                if item is not UNKNOWN:
                    yield from _configured(child, item, f"{prefix}{name}.{index}.")


def problems(root: Node, config: Json) -> Iterator[ProviderError]:
    for path, node, value, siblings in _configured(root, config):
        if node.choices and value not in node.choices:
            choices = " ".join(f'"{choice}"' for choice in node.choices)
            yield ProviderError(f"expected {path} to be one of [{choices}], got {value}")
        for other in [other for other in node.conflicts if other != node.name and is_set(siblings[other])][:1]:
            yield ProviderError("Conflicting configuration arguments", f'"{path}": conflicts with {other}')
        if node.check and (problem := node.check(value)):
            yield ProviderError(problem, f"This is about {path}.")


def refused_paths(root: Node, config: Json) -> Iterator[str]:
    return (path for path, node, value, _ in _configured(root, config) if node.refused and value)

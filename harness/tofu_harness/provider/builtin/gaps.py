"""This module reads a module's files, and says what in them the built-in provider would refuse."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tofu_harness.module.block import AttributeValue, Block
from tofu_harness.module.configuration import DATABRICKS, Configuration, Declaration, TypeName
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resources import DATA_SOURCES, RESOURCES
from tofu_harness.provider.builtin.schema import SchemaNode

_ASKS_FOR_NOTHING: tuple[AttributeValue, ...] = ("", "${null}", "${false}", "${0}", "${[]}", {})


class Gaps(NamedTuple):
    """The gaps are what a deployment uses, and the built-in provider does not have."""

    types: list[str]
    arguments: list[str]
    """These are refused only if the plan gives them a value, which a variable or a `count` of 0 may not."""

    def __str__(self) -> str:
        return f"the built-in provider does not have {', '.join([*self.types, *self.arguments])}"


def gaps_in(modules: Iterable[Configuration], types_in_state: Iterable[TypeName] = ()) -> Gaps:
    """A resource that is only in the state counts too, since its provider must destroy it."""
    types = {each.name for each in types_in_state if each.mode == "resource" and each.name not in RESOURCES}
    arguments: set[str] = set()
    uses = [use for module in modules for use in module.provider_uses() if use.provider == DATABRICKS]
    for use in uses:
        mode, name = use.type
        if mode == "data":
            if name not in DATA_SOURCES:
                types.add(f"data.{name}")
        elif name in RESOURCES:
            arguments.update(_refused_arguments(RESOURCES[name], use.declaration))
        else:
            types.add(name)
    return Gaps(sorted(types), sorted(arguments))


def _refused_arguments(resource: ManagedResource, declaration: Declaration) -> Iterator[str]:
    for block in declaration.blocks:
        for path in _unsupported_paths(resource.root, block):
            yield f"{resource.name}.{path}"
    for feature in resource.unsupported_in(declaration):
        yield f"{resource.name}{feature}"


def _unsupported_paths(parent: SchemaNode, block: Block) -> Iterator[str]:
    written = set(block.names()) | {dynamic.labels[0] for dynamic in block.blocks("dynamic", 1)}
    for name in written & parent.children.keys():
        node = parent.children[name]
        if node.unsupported:
            if block.value(name) not in _ASKS_FOR_NOTHING:
                yield name
        elif node.holds_blocks:
            for inner_block in _nested_blocks(block, name):
                yield from (f"{name}.{path}" for path in _unsupported_paths(node, inner_block))


def _nested_blocks(block: Block, kind: str) -> list[Block]:
    dynamic_blocks = [dynamic for dynamic in block.blocks("dynamic", 1) if dynamic.labels == (kind,)]
    return block.blocks(kind) + [content for dynamic in dynamic_blocks for content in dynamic.blocks("content")]

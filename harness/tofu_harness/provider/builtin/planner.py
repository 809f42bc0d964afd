"""The one planner: what the official provider's plugin SDK makes of a prior state and a proposed one."""

from itertools import zip_longest
from typing import Any

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.schema import Node
from tofu_harness.provider.builtin.values import UNKNOWN, equivalent, has_unknown, stored

Path = tuple[str | int, ...]


class Planned:
    def __init__(self, root: Node, prior: Json | None, proposed: Json) -> None:
        self.creating = prior is None
        self.prior = stored(root, prior) if prior else {}
        self.replace: list[Path] = []
        self.values = self._object(root, self.prior, proposed, ())

    def changes(self, name: str) -> bool:
        return not equivalent(self.prior.get(name), self.values[name])

    def _object(self, node: Node, old: Json, new: Json, path: Path) -> Json:
        return {
            name: self._value(child, old.get(name), new.get(name), (*path, name))
            for name, child in node.children.items()
        }

    def _value(self, node: Node, old: Any, new: Any, path: Path) -> Any:
        if node.kind == "object":
            return new
        if new is UNKNOWN or (node.kind in ("map", "set") and has_unknown(new)):
            planned = UNKNOWN
        elif node.is_primitive:
            planned = self._primitive(node, old, node.default if new is None else new)
        elif node.kind == "blocks":
            planned = self._blocks(node, old, new or [], path)
        else:
            planned = self._collection(node, old, new)
        if (
            node.replaces
            and not self.creating
            and not equivalent(old, planned)
            and not (planned is UNKNOWN and new is None)
        ):
            self.replace.append(path)
        return planned

    def _primitive(self, node: Node, old: Any, new: Any) -> Any:
        if node.computed and new in (None, ""):
            return UNKNOWN if self.creating else old
        if new is None and (node.keeps or not old):
            return old
        if new != old and node.same and node.same(old or node.zero, new):
            return old
        return new

    def _collection(self, node: Node, old: Any, new: Any) -> Any:
        if new:
            return old if old and node.same and node.same(old, new) else new
        if node.computed and (old is None or new is None):
            return UNKNOWN if old is None else old
        if old and node.keeps and node.kind == "list":
            # Only the list's length is kept, so its entries are planned away one by one, for ever.
            return [""] * len(old)
        return [] if node.is_blocks else None if old is None else node.zero

    def _blocks(self, node: Node, old: list[Json] | None, new: list[Json], path: Path) -> Any:
        if not new and node.computed:
            return UNKNOWN if old is None else old
        length = len(new) or (len(old or ()) if node.keeps else 0)
        pairs = list(zip_longest(old or (), new, fillvalue=dict[str, Any]()))[:length]
        return [self._object(node, *pair, (*path, index)) for index, pair in enumerate(pairs)]

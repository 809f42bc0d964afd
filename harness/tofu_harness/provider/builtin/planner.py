"""This module plans a resource's change as the official provider's plugin SDK does, for any type of resource."""

from typing import Any

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.schema import SchemaNode
from tofu_harness.provider.builtin.values import UNKNOWN, as_stored, equivalent, has_unknown

AttributePath = tuple[str | int, ...]
"""The names and list indexes that lead to a value, such as `("task", 0, "run_if")`."""


class DraftPlan:
    """A draft plan is made from a prior state and the state that tofu proposes. The resource may then amend it."""

    def __init__(self, root: SchemaNode, prior: Json | None, proposed: Json) -> None:
        self.is_create = prior is None
        self.prior = as_stored(root, prior) if prior else {}
        self.replace_paths: list[AttributePath] = []
        """The attributes whose change forces a replacement."""
        self.values = self._plan_block(root, self.prior, proposed, path=())

    def changes(self, name: str) -> bool:
        """Say whether the plan changes this attribute."""
        return not equivalent(self.prior.get(name), self.values[name])

    def _plan_block(self, node: SchemaNode, old: Json, new: Json, path: AttributePath) -> Json:
        return {
            name: self._plan_value(child, old.get(name), new.get(name), (*path, name))
            for name, child in node.children.items()
        }

    def _plan_value(self, node: SchemaNode, old: Any, new: Any, path: AttributePath) -> Any:
        if node.kind == "object":
            return new

        if new is UNKNOWN or (node.kind in ("map", "set") and has_unknown(new)):
            planned = UNKNOWN
        elif node.is_primitive:
            planned = self._plan_primitive(node, old, new)
        elif node.kind == "block_list":
            planned = self._plan_block_list(node, old, new, path)
        else:
            planned = self._plan_collection(node, old, new)

        if node.forces_replacement and not self.is_create:
            is_left_to_service = planned is UNKNOWN and new is None
            if not is_left_to_service and not equivalent(old, planned):
                self.replace_paths.append(path)
        return planned

    def _plan_primitive(self, node: SchemaNode, old: Any, new: Any) -> Any:
        if new is None:
            new = node.default
        if node.computed and new in (None, ""):
            return UNKNOWN if self.is_create else old
        if new is None and (node.kept_when_unset or not old):
            return old
        if new != old and node.is_same and node.is_same(old or node.zero, new):
            return old
        return new

    def _plan_collection(self, node: SchemaNode, old: Any, new: Any) -> Any:
        """Plan a list, a set, a map or a set of blocks. Each is planned whole, and not entry by entry."""
        if new:
            if old and node.is_same and node.is_same(old, new):
                return old
            return new

        if node.computed and old is None:
            return UNKNOWN
        if node.computed and new is None:
            return old
        if old and node.kept_when_unset and node.kind == "list":
            # The plugin SDK keeps only the list's length, so every plan tries to empty its entries again.
            return ["" for _ in old]
        if old is None and not node.holds_blocks:
            return None
        return node.zero

    def _plan_block_list(
        self, node: SchemaNode, old: list[Json] | None, new: list[Json] | None, path: AttributePath
    ) -> Any:
        """Plan each block against the old block at the same index."""
        if not new and node.computed:
            return UNKNOWN if old is None else old

        old_blocks = old or []
        new_blocks = new or []
        if not new_blocks and node.kept_when_unset:
            # The blocks stay, and each attribute in them is planned as if it were unset.
            new_blocks = [{} for _ in old_blocks]

        planned = []
        for index, new_block in enumerate(new_blocks):
            old_block = old_blocks[index] if index < len(old_blocks) else {}
            planned.append(self._plan_block(node, old_block, new_block, (*path, index)))
        return planned

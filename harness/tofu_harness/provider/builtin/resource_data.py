"""This module holds a resource's values while one operation reads and changes them."""

from typing import Any

from fake_databricks.core.json_objects import Json, pick
from tofu_harness.provider.builtin.schema import SchemaNode
from tofu_harness.provider.builtin.values import as_stored, equivalent, from_api, to_api


class ResourceData(dict[str, Any]):
    """Resource data maps each attribute's name to its value. What it holds at the end becomes the state."""

    def __init__(self, root: SchemaNode, current: Json, prior: Json | None = None, *, is_new: bool = False) -> None:
        """`is_new` says that the state does not have the object yet, as on a create or an import."""
        super().__init__(as_stored(root, current))
        self._root = root
        self._is_new = is_new
        self.prior = as_stored(root, prior) if prior else {}
        for name, old in self.prior.items():
            was_removed = bool(old) and current.get(name) is None
            if was_removed:
                self[name] = root.children[name].zero
        self.changed = {name for name in self if not equivalent(self.prior.get(name), self[name])}
        """The attributes that differed from the prior state when the operation began."""

    def as_request(self, *api_names: str) -> Json:
        """Return these fields in the API's form, or all fields if none is named."""
        request = to_api(self._root, self)
        return pick(request, *api_names) if api_names else request

    def store_reply(self, reply: Json) -> None:
        """Take from a reply the values that the official provider takes."""
        for name, value in from_api(self._root, reply).items():
            node = self._root.children[name]
            if self._takes_from_reply(node, value):
                self[name] = value
            if self[name] is None and node.default is not None:
                self[name] = node.zero

    def _takes_from_reply(self, node: SchemaNode, value: object) -> bool:
        if node.local_only:
            return False
        # An empty text or collection in a reply clears nothing.
        if not value and node.optional and node.kind not in ("bool", "number"):
            return False
        if self._is_new or node.computed or node.kind == "bool":
            return True
        # A refresh skips any other attribute that is not configured.
        return bool(self[node.name])

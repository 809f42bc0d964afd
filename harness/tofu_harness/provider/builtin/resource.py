"""The life cycle that the official provider's resources share. A resource adds its rules and its requests."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

from fake_databricks.core.json_objects import Json, pick
from tofu_harness.provider.builtin import schema, validation, values
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import Path as AttributePath
from tofu_harness.provider.builtin.planner import Planned
from tofu_harness.provider.builtin.schema import Node, Rules

_SHARED_RULES: Rules = {
    "id timeouts *provider_config": {"local": True},
    "*provider_config": {"computed": True},
    "*.provider_config": {"refused": True},
}


class Data(dict[str, Any]):
    """A resource's values during one operation. `fresh` is true on a create and on an import."""

    def __init__(self, root: Node, current: Json, prior: Json | None = None, *, fresh: bool = False) -> None:
        super().__init__(values.stored(root, current))
        self.root = root
        self.prior = values.stored(root, prior) if prior else {}
        self.fresh = fresh
        for name, old in self.prior.items():
            if old and current.get(name) is None:
                self[name] = root.children[name].zero
        self.changed = {name for name in self if not values.equivalent(self.prior.get(name), self[name])}

    def request(self, *names: str) -> Json:
        """The API's form of these fields, or of all."""
        whole = values.to_api(self.root, self)
        return pick(whole, *names) if names else whole

    def absorb(self, reply: Json) -> None:
        """An empty field of a reply clears nothing, and a refresh skips what is neither configured nor computed."""
        for name, node in self.root.children.items():
            value = values.from_api(node, reply.get(node.api_name or name))
            empty = not value and node.optional and node.kind not in ("bool", "number")
            if not node.local and not empty and (self.fresh or node.computed or node.kind == "bool" or self[name]):
                self[name] = value
            if self[name] is None and node.default is not None:
                self[name] = node.zero


class Readable:
    """What a resource and a data source have in common."""

    section: ClassVar[str]
    name: ClassVar[str]
    rules: ClassVar[Rules] = {}

    @cached_property
    def root(self) -> Node:
        return schema.build(
            schema.recorded_schemas()[self.section][self.name]["block"], {**_SHARED_RULES, **self.rules}
        )

    def validate(self, config: Json, folder: Path) -> list[ProviderError]:
        return list(validation.problems(self.root, config))

    def read(self, client: Client, data: Data) -> None:
        raise NotImplementedError

    def _attempt(self, verb: str, operation: Callable[[Client, Data], None], client: Client, data: Data) -> None:
        try:
            operation(client, data)
        except ProviderError as error:
            summary = f"cannot {verb} {self.name.removeprefix('databricks_').replace('_', ' ')}: {error}"
            raise ProviderError(summary, error.detail, missing=error.missing) from None

    def _state(self, client: Client, data: Data) -> Json:
        return values.stored(self.root, data | {"provider_config": [{"workspace_id": client.workspace_id}]})


class DataSource(Readable):
    section = "data_source_schemas"

    def fetch(self, client: Client, config: Json) -> Json:
        data = Data(self.root, config, fresh=True)
        self._attempt("read", partial(self._attempt, "read data", self.read), client, data)
        return self._state(client, data)


class Resource(Readable):
    section = "resource_schemas"
    legacy_types = True
    """Tofu forgives the plugin SDK a result that differs from its plan."""

    def create(self, client: Client, data: Data) -> None:
        raise NotImplementedError

    def update(self, client: Client, data: Data) -> None:
        raise NotImplementedError

    def delete(self, client: Client, data: Data) -> None:
        raise NotImplementedError

    def adjust(self, client: Client, planned: Planned) -> None:
        """Amends or refuses a plan."""

    def reads_back(self, data: Data) -> bool:
        return True

    def plan(
        self, client: Client, prior: Json | None, proposed: Json, config: Json
    ) -> tuple[Json, list[AttributePath]]:
        for path in validation.refused_paths(self.root, config):
            raise Unsupported(f"{self.name}.{path}")
        for named in config["provider_config"]:
            if named["workspace_id"] not in (None, values.UNKNOWN, client.workspace_id):
                raise Unsupported(f"{self.name}.provider_config for another workspace")
        planned = Planned(self.root, prior, proposed)
        self.adjust(client, planned)
        if prior and values.equivalent(prior, planned.values):
            return prior, []
        return planned.values, planned.replace

    def apply(
        self, client: Client, prior: Json | None, planned: Json | None
    ) -> tuple[Json | None, ProviderError | None]:
        """A failure can leave something behind, so the state comes back with the error."""
        data = Data(self.root, planned or prior or {}, prior, fresh=prior is None)
        try:
            if planned is None:
                self._attempt("delete", self.delete, client, data)
                return None, None
            self._attempt(*(("update", self.update) if prior else ("create", self.create)), client, data)
            if self.reads_back(data):
                self._attempt("read", self.read, client, data)
            failure = None
        except ProviderError as error:
            if planned is None:
                return (None, None) if error.missing else (prior, error)
            failure = error
        return values.like_planned(self.root, self._state(client, data), planned) if data["id"] else None, failure

    def refresh(self, client: Client, state: Json) -> Json | None:
        data = Data(self.root, state)
        try:
            self._attempt("read", self.read, client, data)
        except ProviderError as error:
            if error.missing:
                return None
            raise
        return self._state(client, data)

    def adopt(self, client: Client, import_id: str) -> Json:
        data = Data(self.root, {"id": import_id}, fresh=True)
        try:
            self._attempt("read", self.read, client, data)
        except ProviderError as error:
            if not error.missing:
                raise
        return self._state(client, data)

"""This module has the life cycle that all resources and data sources share. Each type adds its rules and requests."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import Declaration
from tofu_harness.provider.builtin import schema, validation, values
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import AttributePath, DraftPlan
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.schema import SchemaNode, SchemaRule, SchemaRules
from tofu_harness.tofu.state import workspace_id_in

_OperationName = Literal["create", "read", "read data", "update", "delete"]

_RULES_OF_EVERY_TYPE = (
    SchemaRule("id", "timeouts", "*provider_config", local_only=True),
    SchemaRule("*provider_config", computed=True),
    SchemaRule("*.provider_config", unsupported=True),
)

logger = logging.getLogger(__name__)


class PlannedState(NamedTuple):
    """A planned state is the provider's answer when tofu plans one resource."""

    state: Json
    replace_paths: list[AttributePath]


class AppliedState(NamedTuple):
    """An applied state is what an apply left. It comes with any error, since a failure can leave an object behind."""

    state: Json | None
    """It is None if there is no object."""
    error: ProviderError | None = None


class ProviderType:
    """A provider type is a type of resource or of data source. It has a schema, and it can be read."""

    schema_section: ClassVar[Literal["resource_schemas", "data_source_schemas"]]
    name: ClassVar[str]
    rules: ClassVar[SchemaRules] = ()

    @cached_property
    def root(self) -> SchemaNode:
        recorded = schema.recorded_schemas()[self.schema_section][self.name]
        return schema.build_tree(recorded["block"], [*_RULES_OF_EVERY_TYPE, *self.rules])

    def validate(self, config: Json, folder: Path) -> list[ProviderError]:
        """Return all that is wrong with a configuration. Relative paths in it start at `folder`."""
        return list(validation.find_problems(self.root, config))

    def read(self, client: Client, data: ResourceData) -> None:
        """Read the object from the workspace into `data`."""
        raise NotImplementedError

    @contextmanager
    def _naming_errors(self, operation: _OperationName) -> Iterator[None]:
        """Start an error's summary as the official provider does: "cannot create sql table: ..."."""
        try:
            yield
        except ProviderError as error:
            subject = self.name.removeprefix("databricks_").replace("_", " ")
            summary = f"cannot {operation} {subject}: {error}"
            raise ProviderError(summary, error.detail, is_missing=error.is_missing) from None

    def _to_state(self, client: Client, data: ResourceData) -> Json:
        return values.as_stored(self.root, data | {"provider_config": [{"workspace_id": client.workspace_id}]})


class DataSource(ProviderType):
    """A data source looks an object up. A subclass implements `read`."""

    schema_section = "data_source_schemas"

    def fetch(self, client: Client, config: Json) -> Json:
        """Return the state of a `data` block."""
        data = ResourceData(self.root, config, is_new=True)
        # The official provider wraps a data source's error twice.
        with self._naming_errors("read"), self._naming_errors("read data"):
            self.read(client, data)
        return self._to_state(client, data)


class ManagedResource(ProviderType):
    """A managed resource is a type of object that tofu creates, updates and deletes.

    The server calls `validate`, `plan`, `apply`, `refresh` and `adopt`. A subclass implements `create`, `read` and
    `delete`, and also `update` unless every change replaces the object.
    """

    schema_section = "resource_schemas"
    legacy_types = True
    """Whether the official resource is on the plugin SDK, whose results tofu allows to differ from the plan."""

    def create(self, client: Client, data: ResourceData) -> None:
        """Create the object and set `data["id"]`. Once that is set, the object is in the state even after an error."""
        raise NotImplementedError

    def update(self, client: Client, data: ResourceData) -> None:
        raise NotImplementedError

    def delete(self, client: Client, data: ResourceData) -> None:
        raise NotImplementedError

    def amend_plan(self, client: Client, draft: DraftPlan) -> None:
        """Change or refuse a plan in ways that the rules cannot express."""

    def unsupported_in(self, declaration: Declaration) -> Iterator[str]:
        """Yield what a block visibly asks for, and this type refuses beyond its rules. Each follows the type's name."""
        yield from ()

    def is_read_after_write(self, data: ResourceData) -> bool:
        return True

    def plan(self, client: Client, prior: Json | None, proposed: Json, config: Json) -> PlannedState:
        """Plan a create, if there is no prior state, or else an update or a replacement."""
        self._refuse_unsupported(client, prior, config)
        draft = DraftPlan(self.root, prior, proposed)
        self.amend_plan(client, draft)
        if prior and values.equivalent(prior, draft.values):
            return PlannedState(prior, replace_paths=[])
        return PlannedState(draft.values, draft.replace_paths)

    def apply(self, client: Client, prior: Json | None, planned: Json | None) -> AppliedState:
        """Create the object if there is no prior state, delete it if there is no planned one, or else update it."""
        if planned is None:
            return self._apply_delete(client, prior)

        data = ResourceData(self.root, planned, prior, is_new=prior is None)
        failure = None
        try:
            self._write(client, data, exists=bool(prior))
        except ProviderError as error:
            failure = error
        if not data["id"]:
            return AppliedState(None, failure)
        state = values.align_with_plan(self.root, self._to_state(client, data), planned)
        return AppliedState(state, failure)

    def refresh(self, client: Client, state: Json) -> Json | None:
        """Return the object's present state, or None if it is gone."""
        data = ResourceData(self.root, state)
        try:
            with self._naming_errors("read"):
                self.read(client, data)
        except ProviderError as error:
            if error.is_missing:
                logger.info("The %s %s is gone from the workspace", self.name, state.get("id"))
                return None
            raise
        return self._to_state(client, data)

    def adopt(self, client: Client, import_id: str) -> Json:
        """Return the state of an object that is being imported."""
        data = ResourceData(self.root, {"id": import_id}, is_new=True)
        try:
            with self._naming_errors("read"):
                self.read(client, data)
        except ProviderError as error:
            # Tofu refreshes the object next, and then says itself that it does not exist.
            if not error.is_missing:
                raise
        return self._to_state(client, data)

    def _refuse_unsupported(self, client: Client, prior: Json | None, config: Json) -> None:
        if path := validation.first_unsupported_path(self.root, config):
            raise Unsupported(f"{self.name}.{path}")
        self._refuse_move(client, prior)

    def _refuse_move(self, client: Client, prior: Json | None) -> None:
        if workspace_id_in(prior) not in (None, client.workspace_id):
            raise Unsupported(f"moving {self.name} to another workspace")

    def _write(self, client: Client, data: ResourceData, *, exists: bool) -> None:
        if exists:
            with self._naming_errors("update"):
                self.update(client, data)
        else:
            with self._naming_errors("create"):
                self.create(client, data)
        if self.is_read_after_write(data):
            with self._naming_errors("read"):
                self.read(client, data)

    def _apply_delete(self, client: Client, prior: Json | None) -> AppliedState:
        data = ResourceData(self.root, prior or {}, prior)
        try:
            with self._naming_errors("delete"):
                self.delete(client, data)
        except ProviderError as error:
            if not error.is_missing:
                return AppliedState(prior, error)
        return AppliedState(None)

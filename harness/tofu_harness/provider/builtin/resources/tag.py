"""This module has the resource for a tag on an object of Unity Catalog."""

from fake_databricks.core.json_objects import Json, pick, without_empty
from tofu_harness.provider.builtin.client import UNITY_CATALOG, Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.planner import AttributePath
from tofu_harness.provider.builtin.resource import AppliedState, ManagedResource, PlannedState
from tofu_harness.provider.builtin.values import UNKNOWN, shaped

_ASSIGNMENTS = f"{UNITY_CATALOG}/entity-tag-assignments"
_KEY_ATTRIBUTES = ("entity_type", "entity_name", "tag_key")
_COMPUTED_ATTRIBUTES = ("source_type", "update_time", "updated_by")


class EntityTagAssignmentResource(ManagedResource):
    """This resource manages one tag on one object.

    The official one is written on Terraform's plugin framework, which stores a reply as it is. So this class replaces
    the life cycle that imitates the plugin SDK.
    """

    name = "databricks_entity_tag_assignment"
    legacy_types = False

    def plan(self, client: Client, prior: Json | None, proposed: Json, config: Json) -> PlannedState:
        self._refuse_move(client, prior)
        if prior == proposed:
            return PlannedState(proposed, replace_paths=[])

        planned = proposed | dict.fromkeys(_COMPUTED_ATTRIBUTES, UNKNOWN)
        if not planned["provider_config"]:
            planned["provider_config"] = UNKNOWN
        replace_paths: list[AttributePath] = []
        if prior:
            replace_paths = [(name,) for name in _KEY_ATTRIBUTES if prior[name] != planned[name]]
        return PlannedState(planned, replace_paths)

    def apply(self, client: Client, prior: Json | None, planned: Json | None) -> AppliedState:
        if planned is None:
            return self._apply_delete(client, prior)

        request = without_empty(**pick(planned, *_KEY_ATTRIBUTES, "tag_value"))
        try:
            if prior:
                reply = client.call("PATCH", _assignment_path(planned), request, update_mask="tag_value")
            else:
                reply = client.call("POST", _ASSIGNMENTS, request)
        except ProviderError as error:
            verb = "update" if prior else "create"
            return AppliedState(prior, _failed_to(verb, error))
        return AppliedState(self._state_from_reply(client, reply))

    def refresh(self, client: Client, state: Json) -> Json | None:
        try:
            reply = client.call("GET", _assignment_path(state))
        except ProviderError as error:
            if error.is_missing:
                return None
            raise _failed_to("get", error) from None
        return self._state_from_reply(client, reply)

    def adopt(self, client: Client, import_id: str) -> Json:
        parts = import_id.split(",")
        if len(parts) != len(_KEY_ATTRIBUTES) or not all(parts):
            detail = f"It must be {','.join(_KEY_ATTRIBUTES)}, and is {import_id!r}."
            raise ProviderError("Unexpected Import Identifier", detail)
        return shaped(self.root, dict(zip(_KEY_ATTRIBUTES, parts, strict=True)))

    def _apply_delete(self, client: Client, prior: Json | None) -> AppliedState:
        try:
            client.call("DELETE", _assignment_path(prior or {}))
        except ProviderError as error:
            if not error.is_missing:
                return AppliedState(prior, _failed_to("delete", error))
        return AppliedState(None)

    def _state_from_reply(self, client: Client, reply: Json) -> Json:
        return shaped(self.root, reply | {"provider_config": {"workspace_id": client.workspace_id}})


def _assignment_path(assignment: Json) -> str:
    return f"{_ASSIGNMENTS}/{assignment['entity_type']}/{assignment['entity_name']}/tags/{assignment['tag_key']}"


def _failed_to(verb: str, cause: ProviderError) -> ProviderError:
    return ProviderError(f"failed to {verb} entity_tag_assignment", str(cause))

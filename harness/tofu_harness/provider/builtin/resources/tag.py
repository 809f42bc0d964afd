"""databricks_entity_tag_assignment. It is written on the plugin framework, which stores a reply as it is."""

from fake_databricks.core.json_objects import Json, pick, without_empty
from tofu_harness.provider.builtin.client import UC, Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import Path
from tofu_harness.provider.builtin.resource import Resource
from tofu_harness.provider.builtin.values import UNKNOWN, shaped

_KEY = ("entity_type", "entity_name", "tag_key")
_COMPUTED = ("source_type", "update_time", "updated_by")


def _path(values: Json) -> str:
    return "{}/entity-tag-assignments/{}/{}/tags/{}".format(UC, *(values[name] for name in _KEY))


class EntityTagAssignment(Resource):
    name = "databricks_entity_tag_assignment"
    legacy_types = False

    def _from_reply(self, client: Client, reply: Json) -> Json:
        return shaped(self.root, reply | {"provider_config": {"workspace_id": client.workspace_id}})

    def plan(self, client: Client, prior: Json | None, proposed: Json, config: Json) -> tuple[Json, list[Path]]:
        if config["provider_config"] not in (None, {"workspace_id": client.workspace_id}):
            raise Unsupported(f"{self.name}.provider_config for another workspace")
        if prior == proposed:
            return proposed, []
        planned = (
            proposed | dict.fromkeys(_COMPUTED, UNKNOWN) | {"provider_config": proposed["provider_config"] or UNKNOWN}
        )
        return planned, [(name,) for name in _KEY if prior and prior[name] != planned[name]]

    def apply(
        self, client: Client, prior: Json | None, planned: Json | None
    ) -> tuple[Json | None, ProviderError | None]:
        try:
            if planned is None:
                client.call("DELETE", _path(prior or {}))
                return None, None
            body = without_empty(**pick(planned, *_KEY, "tag_value"))
            if prior:
                return self._from_reply(
                    client, client.call("PATCH", _path(planned), body, update_mask="tag_value")
                ), None
            return self._from_reply(client, client.call("POST", f"{UC}/entity-tag-assignments", body)), None
        except ProviderError as error:
            if planned is None and error.missing:
                return None, None
            verb = "delete" if planned is None else "update" if prior else "create"
            return prior, ProviderError(f"failed to {verb} entity_tag_assignment", str(error))

    def refresh(self, client: Client, state: Json) -> Json | None:
        try:
            return self._from_reply(client, client.call("GET", _path(state)))
        except ProviderError as error:
            if error.missing:
                return None
            raise ProviderError("failed to get entity_tag_assignment", str(error)) from None

    def adopt(self, client: Client, import_id: str) -> Json:
        parts = import_id.split(",")
        if len(parts) != len(_KEY) or not all(parts):
            raise ProviderError("Unexpected Import Identifier", f"It must be {','.join(_KEY)}, and is {import_id!r}.")
        return shaped(self.root, dict(zip(_KEY, parts, strict=True)))

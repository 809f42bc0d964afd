"""This module declares pipelines. `services/pipelines` runs their updates."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource
from fake_databricks.workspace import Workspace


def _create(call: Call[Workspace], allow_duplicate_names: bool = False, dry_run: bool = False) -> Json:
    spec = standard.new_document(call)
    if not allow_duplicate_names and call.collection.namesakes(spec):
        raise InvalidParameter(f"The pipeline name '{spec['name']}' is already used by another pipeline.")
    if dry_run and not call.services.state.is_migrating:
        return {"effective_settings": call.collection.check(spec)}
    return {"pipeline_id": standard.add(call, spec)}


def _get(call: Call[Workspace]) -> Json:
    return call.host.pipelines.show(call.document_id)


def _list(call: Call[Workspace]) -> object:
    return call.page(call.collection.ids(), str, call.host.pipelines.show)


def _start_update(call: Call[Workspace], pipeline_id: str, **options: object) -> Json:
    return {"update_id": call.host.pipelines.start(pipeline_id, options)}


def _list_updates(call: Call[Workspace], pipeline_id: str) -> object:
    return call.page_of([update.info for update in call.host.pipelines.updates(pipeline_id)], list_key="updates")


def _get_update(call: Call[Workspace], pipeline_id: str, update_id: str) -> Json:
    update = call.host.pipelines.get(pipeline_id, update_id)
    answer = {"update": update.info}
    # A poll moves the update on, but only if the client gets to see the state that it leaves.
    if not call.is_reply_lost:
        call.host.pipelines.polled(update)
    return answer


PIPELINES = Resource(
    sdk="pipelines",
    title="Pipeline",
    inventory_kind="pipeline",
    methods=Methods(list="list_pipelines"),
    envelopes=("spec",),
    functions={
        "create": _create,
        "get": _get,
        "list_pipelines": _list,
        "start_update": _start_update,
        "list_updates": _list_updates,
        "get_update": _get_update,
        "stop": lambda call, pipeline_id: call.host.pipelines.stop(pipeline_id),
        "list_pipeline_events": lambda call, pipeline_id: call.host.pipelines.events(pipeline_id),
    },
    id=Id("id", "uuid", seed="Pipeline"),
    name_field="name",
    required=("name",),
    also_kept=("run_as", "parameters", "allow_duplicate_names", "expected_last_modified"),
    permissions=PermissionType("pipelines", "pipelines", ("CAN_VIEW", "CAN_RUN", "CAN_MANAGE", "IS_OWNER")),
    terraform={"databricks_pipeline": "{id}"},
    example=Example({"name": "bronze", "serverless": True, "catalog": "main"}, change={"development": True}),
)

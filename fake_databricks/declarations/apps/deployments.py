"""This module declares the deployments of apps. A deployment names its source, which is never read."""

from fake_databricks.core.errors import ApiError, InvalidParameter
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.declarations.refusals import conflict, not_found
from fake_databricks.declarations.relatives import call_on
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, Progress, Reference, Resource
from fake_databricks.resources.rules import at_most_one_of
from fake_databricks.workspace import Workspace

DEPLOYMENT_IDS = "deployment_ids"
"""An app lists its deployments in this field, the latest first."""
_NAME = "app_deployments"
_SOURCE_FIELDS = ("source_code_path", "git_source")
_ROLES = {"SUCCEEDED": "active_deployment", "IN_PROGRESS": "pending_deployment"}


def deployments_of(call: Call[Workspace], app: Json) -> Json:
    """Gives the app's fields `active_deployment` and `pending_deployment`, where it has them."""
    found: Json = {}
    for deployment_id in app.get(DEPLOYMENT_IDS, ()):
        deployment = call.services[_NAME].get(f"{app['name']}/{deployment_id}")
        if role := _ROLES.get(deployment["status"]["state"]):
            found[role] = deployment
        if "active_deployment" in found:
            break
    return found


def start_deployment(call: Call[Workspace], app_name: str, sent: Json) -> Json:
    apps = call.services["apps"]
    app = apps.get(app_name)
    if app["compute_status"]["state"] not in ("STARTING", "ACTIVE"):
        raise ApiError(f"Cannot deploy app {app_name}, as it is not running. Start it first.")
    present = deployments_of(call, app)
    if "pending_deployment" in present:
        raise conflict(f"Cannot deploy app {app_name}, as another deployment is in progress.")
    source = pick(sent, *_SOURCE_FIELDS) or pick(present.get("active_deployment", {}), *_SOURCE_FIELDS)
    if not source:
        raise InvalidParameter("The first deployment of an app needs a source_code_path or a git_source.")

    deployment = sent | source | {"app_name": app_name}
    if "env_vars" in sent:
        deployment["env_vars"] = [pick(variable, "name", "value_from") for variable in sent["env_vars"]]
    stored = call.services[_NAME].get(standard.add(call_on(call, _NAME), deployment))
    apps.set_fields(app_name, **{DEPLOYMENT_IDS: [stored["deployment_id"], *app.get(DEPLOYMENT_IDS, ())]})
    return stored


def _deploy(call: Call[Workspace], app_name: str) -> Json:
    return start_deployment(call, app_name, standard.new_document(call))


def _roll_back(call: Call[Workspace]) -> Json:
    earlier = call.document
    if earlier["status"]["state"] != "SUCCEEDED":
        raise InvalidParameter(f"Deployment {earlier['deployment_id']} did not succeed.")
    return start_deployment(call, earlier["app_name"], pick(earlier, *_SOURCE_FIELDS, "command", "env_vars"))


def _list(call: Call[Workspace], app_name: str) -> list[Json]:
    deployment_ids = call.services["apps"].get(app_name).get(DEPLOYMENT_IDS, ())
    return [call.shown(f"{app_name}/{deployment_id}") for deployment_id in deployment_ids]


APP_DEPLOYMENTS = Resource(
    sdk="apps",
    name=_NAME,
    title="Deployment",
    inventory_kind="app deployment",
    methods=Methods(create="deploy", get="get_deployment", update=None, delete=None, list="list_deployments"),
    functions={"deploy": _deploy, "rollback": _roll_back, "list_deployments": _list},
    id=Id("deployment_id", "long_hex", within=("app_name",)),
    name_field="app_name",
    defaults={"mode": "SNAPSHOT"},
    read_only=("deployment_artifacts", "scan_status"),
    set_on_create=lambda revision: {"creator": revision.user, "create_time": revision.timestamp},
    set_on_write=lambda revision: {"update_time": revision.timestamp},
    references={"app_name": Reference("apps", on_delete="cascade")},
    rules=(at_most_one_of(*_SOURCE_FIELDS),),
    on_create=Progress(
        working={"status": {"state": "IN_PROGRESS"}},
        done={"status": {"state": "SUCCEEDED"}},
        failed=lambda message: {"status": {"state": "FAILED", "message": message}},
    ),
    missing_error=not_found,
    example=Example({"source_code_path": "/Workspace/Shared/towers"}),
)

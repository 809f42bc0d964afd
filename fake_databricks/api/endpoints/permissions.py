"""These routes serve the permissions on workspace objects, such as jobs and clusters."""

from flask import request

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("permissions", "/api/2.0/permissions")

_OBJECT = "<path:object_type>/<object_id>"
"""An object's type may have a slash in it, as `sql/warehouses` does."""


@api.serves(f"GET {_OBJECT}/permissionLevels")
def permission_levels(workspace: Workspace, arguments: Json, object_type: str, object_id: str) -> Json:
    kind = workspace.permissions.kind(object_type, object_id)
    kind.creator_of(object_id)  # This raises if there is no such object.
    return {"permission_levels": [{"permission_level": level} for level in kind.levels]}


@api.serves(f"GET {_OBJECT}", "permissions.set")
def get_permissions(workspace: Workspace, arguments: Json, object_type: str, object_id: str) -> Json:
    return workspace.permissions.show(object_type, object_id)


@api.serves(f"PUT,PATCH {_OBJECT}", "permissions.set")
def change_permissions(workspace: Workspace, arguments: Json, object_type: str, object_id: str) -> Json:
    entries = workspace.permissions.read(object_type, arguments.get("access_control_list", []), object_id)
    workspace.permissions.change(object_type, object_id, entries, merge=request.method == "PATCH")
    return workspace.permissions.show(object_type, object_id)

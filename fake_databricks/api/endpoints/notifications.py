"""These routes serve notification destinations."""

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("notifications", "/api/2.0")


@api.serves("POST notification-destinations", "notification_destinations.create")
def create_destination(workspace: Workspace, arguments: Json) -> Json:
    return workspace.notifications.save(arguments)


@api.serves("GET notification-destinations")
def list_destinations(workspace: Workspace, arguments: Json) -> Json:
    notifications = workspace.notifications
    return without_empty(results=[notifications.show(destination_id) for destination_id in notifications.ids()])


@api.serves("GET notification-destinations/<destination_id>")
def get_destination(workspace: Workspace, arguments: Json, destination_id: str) -> Json:
    return workspace.notifications.show(destination_id)


@api.serves("PATCH notification-destinations/<destination_id>", "notification_destinations.create")
def update_destination(workspace: Workspace, arguments: Json, destination_id: str) -> Json:
    return workspace.notifications.save(arguments, destination_id)


@api.serves("DELETE notification-destinations/<destination_id>")
def delete_destination(workspace: Workspace, arguments: Json, destination_id: str) -> None:
    workspace.notifications.delete(destination_id)

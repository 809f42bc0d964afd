"""These routes serve notification destinations."""

from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("notifications", "/api/2.0")

_DEFAULT_PAGE_SIZE = 20
_MAX_PAGE_SIZE = 1000


@api.serves("POST notification-destinations", "notification_destinations.create")
def create_destination(workspace: Workspace, arguments: Json) -> Json:
    return workspace.notifications.save(arguments)


@api.serves("GET notification-destinations", "notification_destinations.list")
def list_destinations(workspace: Workspace, arguments: Json) -> Json:
    """The listing has pages only if a size is asked for, since older clients follow no token."""
    destination_ids = workspace.notifications.ids()
    token = None
    if pick(arguments, "page_size", "page_token"):
        size = page_size(arguments, "page_size", _DEFAULT_PAGE_SIZE, _MAX_PAGE_SIZE)
        destination_ids, token = paged(destination_ids, str, arguments, size)
    results = [workspace.notifications.show(destination_id) for destination_id in destination_ids]
    return without_empty(results=results, next_page_token=token)


@api.serves("GET notification-destinations/<destination_id>", "notification_destinations.get")
def get_destination(workspace: Workspace, arguments: Json, destination_id: str) -> Json:
    return workspace.notifications.show(destination_id)


@api.serves("PATCH notification-destinations/<destination_id>", "notification_destinations.update")
def update_destination(workspace: Workspace, arguments: Json, destination_id: str) -> Json:
    return workspace.notifications.save(arguments, destination_id)


@api.serves("DELETE notification-destinations/<destination_id>", "notification_destinations.delete")
def delete_destination(workspace: Workspace, arguments: Json, destination_id: str) -> None:
    workspace.notifications.delete(destination_id)

"""This module answers a browser that asks for a path with no route. A client that asks for one still gets its 501."""

from fake_databricks.api.pages.rendering import Page, not_found
from fake_databricks.api.pages.views.resources import page_by_id
from fake_databricks.api.pages.visit import Visit
from fake_databricks.services.catalog.recipient_tokens import ACTIVATION_PAGE


def stray_page(visit: Visit) -> Page:
    """Some of these paths are in URLs that the API or the provider gives."""
    if visit.path == ACTIVATION_PAGE:
        return not_found("The fake has no page that activates a recipient. Use the API's `recipient_activation`.")
    match visit.path.strip("/").split("/"):
        case ["apps", name]:
            return page_by_id(visit, visit.workspace, "app", name)
        case ["users", "groups", group_id, "information"]:
            return page_by_id(visit, visit.account, "group", group_id)
        case _:
            return not_found(f"There is no page at {visit.path}.")

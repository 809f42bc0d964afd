"""Queries, alerts and dashboards are saved in a folder of the workspace."""

from fake_databricks.core.json_objects import Json
from fake_databricks.resources.call import Call
from fake_databricks.workspace import Workspace


def in_an_existing_folder(call: Call[Workspace], document: Json) -> Json:
    if call.is_create and document.get("parent_path"):
        call.host.files.find(document["parent_path"])  # This raises if there is no such folder.
    return document

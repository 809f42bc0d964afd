"""A document and its entry in the workspace tree are one object, so deleting either deletes the other."""

from fake_databricks.core.json_objects import Json
from fake_databricks.resources.declaration import Resource
from fake_databricks.resources.registry import Services
from fake_databricks.services.files.links import Link
from fake_databricks.services.files.workspace_tree import WorkspaceTree


def follow_deletes(files: WorkspaceTree, services: Services) -> None:
    """A resource with a trash is not gone for good, so it unlinks a document itself."""

    def delete_document(link: Link) -> None:
        if link.document_id in services[link.resource]:
            services.delete(link.resource, link.document_id)

    def delete_entry(resource: Resource, document: Json) -> None:
        files.unlink(resource.name, services[resource.name].id_of(document))

    files.on_link_deleted.append(delete_document)
    services.on_delete.append(delete_entry)

"""This module remembers which entries of the workspace tree stand for the documents of other services."""

from dataclasses import dataclass

from fake_databricks.core.state import State

PathParts = tuple[str, ...]


@dataclass(frozen=True)
class Link:
    """A link says that an entry of the tree is a declared resource's document, such as a repo or a dashboard."""

    resource: str
    """The name of the declaration."""
    document_id: str
    object_type: str
    """What the Workspace API calls it, such as `REPO`."""


class Links:
    """This finds a link by its path, and a path by its document."""

    def __init__(self, state: State) -> None:
        self._links = state.table("workspace tree links", tuple[str, ...], Link)
        state.on_load(self._build_index)

    def _build_index(self) -> None:
        self._paths = {(link.resource, link.document_id): parts for parts, link in self._links.items()}

    def at(self, parts: PathParts) -> Link | None:
        return self._links.get(parts)

    def path_of(self, resource: str, document_id: str) -> PathParts | None:
        return self._paths.get((resource, document_id))

    def add(self, parts: PathParts, link: Link) -> None:
        self._links[parts] = link
        self._paths[link.resource, link.document_id] = parts

    def pop(self, parts: PathParts) -> Link | None:
        link = self._links.pop(parts, None)
        if link:
            del self._paths[link.resource, link.document_id]
        return link

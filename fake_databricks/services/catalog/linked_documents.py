"""Some documents last only as long as a securable, as a vector index does with its table. A drop deletes them."""

from collections.abc import Iterator
from typing import NamedTuple

from fake_databricks.services.catalog.securables import Securable


class DocumentLink(NamedTuple):
    """A link names one document of a declared resource."""

    resource: str
    document_id: str
    workspace_id: int | None
    """This is None for a document of the metastore."""


def with_link(securable: Securable, link: DocumentLink) -> Securable:
    key = f"{link.resource} {link.document_id}"
    return securable.with_attached("documents", securable.attached("documents") | {key: link._asdict()})


def links_of(securable: Securable) -> Iterator[DocumentLink]:
    return (DocumentLink(**fields) for fields in securable.attached("documents").values())

"""This module describes a type of resource: all that tells one plain service from another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fake_databricks.core.errors import ApiError, InvalidParameter, NotFound
from fake_databricks.core.json_objects import Json

IdForm = Literal["uuid", "hex", "upper_hex", "number", "dated"]
"""What an id looks like. Both `hex` forms have 16 digits, and `dated` is a cluster's form: `0101-000000-1a2b3c4d`."""


class Revision(NamedTuple):
    """A revision is one write of a document: who makes it, and when."""

    document_id: str
    number: int
    """The create is revision 1."""
    user: str
    milliseconds: int
    timestamp: str


def _no_fields(revision: Revision) -> Json:
    return {}


def _accept_any(document: Json) -> None:
    """A type that has no rules of its own accepts every document."""


@dataclass(frozen=True, kw_only=True)
class ResourceType:
    """A resource type holds the names, defaults and rules that a `Collection` applies to its documents."""

    title: str
    """What error messages call it. Nothing else depends on this text, so it may be reworded."""
    inventory_kind: str
    """What `Workspace.inventory()` calls it. The harness, users' tests and stores hold it, so it must not change."""
    id_seed: str
    """Ids follow from this text, and users' tests and stores hold those ids, so it must never change."""
    id_field: str
    id_form: IdForm
    key_field: str
    """The required field that tells documents apart, which is usually the name. Its value seeds the document's id."""
    other_required_fields: tuple[str, ...] = ()
    defaults: Mapping[str, object] = field(default_factory=dict)
    set_on_create: Callable[[Revision], Json] = _no_fields
    """Gives the fields that the service sets on a create, and that no update takes away."""
    set_on_write: Callable[[Revision], Json] = _no_fields
    """Gives the fields that the service sets anew on a create and on each update."""
    validate: Callable[[Json], None] = _accept_any
    """Raises an ApiError for a document that the service refuses."""
    has_unique_keys: bool = False
    """No two documents may have the same value in `key_field`."""
    duplicate_error: type[ApiError] = InvalidParameter
    missing_error: type[ApiError] = NotFound
    has_trash: bool = False
    """A delete only marks the document as trashed. It can still be read, but is no longer listed."""
    permission_levels: tuple[str, ...] = ()
    """The levels that the Permissions API offers, the highest last. Without any, that API does not cover the type."""
    permission_object_type: str = ""
    """What the Permissions API gives as its `object_type`."""

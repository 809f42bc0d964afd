"""This module creates, reads, updates and deletes the documents of a plain service, and keeps them as sent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from fake_databricks.core.clock import Clock
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, omit, pick, required
from fake_databricks.core.state import State
from fake_databricks.iam.identity import Identity
from fake_databricks.resources.resource_type import IdForm, ResourceType, Revision

_TRASHED = "TRASHED"


@dataclass(frozen=True)
class _StoredDocument:
    """This is a document, with what the collection remembers about it."""

    id: str
    creator: str
    creation_fields: Json
    """The fields that the service set on the create, the id among them."""
    document: Json
    revision_number: int


class Collection:
    """A collection holds one workspace's documents of one resource type, such as its instance pools."""

    def __init__(self, state: State, resource_type: ResourceType, identity: Identity, clock: Clock, ids: Ids) -> None:
        self.resource_type = resource_type
        self.on_delete: list[Callable[[str], None]] = []
        """Each listener is given the id of a document that is gone for good."""
        self._identity = identity
        self._clock = clock
        self._ids = ids
        self._stored = state.table(f"{resource_type.inventory_kind} documents", str, _StoredDocument)

    def get(self, document_id: str) -> Json:
        """Gives the stored document, which the caller must not change."""
        return self._find(document_id).document

    def creator(self, document_id: str) -> str:
        return self._find(document_id).creator

    def all(self) -> list[Json]:
        """Lists the documents by id. An id follows from a name, so clients that race each other still get one order."""
        documents = (self._stored[document_id].document for document_id in sorted(self._stored))
        return [document for document in documents if document.get("lifecycle_state") != _TRASHED]

    def create(self, request: Json, document_id: str | None = None) -> Json:
        """Adds a document, with a new id unless one is given."""
        document = self._validated(request, replaced=None)
        document_id = document_id or self._new_id(document)
        first_revision = self._revision(document_id, 1)
        shown_id = int(document_id) if self.resource_type.id_form == "number" else document_id
        creation_fields = self.resource_type.set_on_create(first_revision) | {self.resource_type.id_field: shown_id}
        stored = _StoredDocument(document_id, first_revision.user, creation_fields, document={}, revision_number=0)
        return self._write(stored, document)

    def replace(self, document_id: str, request: Json) -> Json:
        """Replaces the whole document. The fields that the service set on the create keep their present values."""
        stored = self._find(document_id)
        document = self._validated(request, replaced=stored.document)
        return self._write(stored, document | pick(stored.document, *stored.creation_fields))

    def merge(self, document_id: str, request: Json, mask: str | None = None) -> Json:
        """Changes the fields that `mask` names, or else those of the request.

        A field that the mask names and the request leaves out is cleared.
        """
        stored = self._find(document_id)
        changed_names = mask.split(",") if mask and mask != "*" else list(request)
        merged = omit(stored.document, *changed_names) | pick(request, *changed_names)
        return self._write(stored, self._validated(merged, replaced=stored.document))

    def set_fields(self, document_id: str, **fields: object) -> None:
        """Sets fields that are the service's own, such as `state`. That is no revision, and nothing is checked."""
        stored = self._find(document_id)
        if pick(stored.document, *fields) != fields:
            self._stored[stored.id] = replace(stored, document=stored.document | fields)

    def delete(self, document_id: str) -> None:
        stored = self._find(document_id)
        if self.resource_type.has_trash:
            self.set_fields(stored.id, lifecycle_state=_TRASHED)
            return
        del self._stored[stored.id]
        for listener in self.on_delete:
            listener(stored.id)

    def inventory(self) -> Iterator[tuple[str, str]]:
        for document in self.all():
            yield self.resource_type.inventory_kind, str(document[self.resource_type.id_field])

    def _find(self, document_id: str) -> _StoredDocument:
        # A client may send an id of digits as a JSON number.
        stored = self._stored.get(str(document_id))
        if stored is None:
            raise self.resource_type.missing_error(f"{self.resource_type.title} {document_id} does not exist")
        return stored

    def _new_id(self, document: Json) -> str:
        # A cluster's name is optional, so it cannot be its key, but it seeds the id where it is given.
        name = document.get("cluster_name") or document[self.resource_type.key_field]
        return _format_id(self._ids.uuid(self.resource_type.id_seed, name), self.resource_type.id_form)

    def _revision(self, document_id: str, number: int) -> Revision:
        return Revision(document_id, number, self._identity.caller, self._clock.now, self._clock.timestamp())

    def _validated(self, request: Json, *, replaced: Json | None) -> Json:
        """Gives the request with the type's defaults, or raises. `replaced` is the document that it will replace."""
        document = dict(self.resource_type.defaults) | request
        for name in (self.resource_type.key_field, *self.resource_type.other_required_fields):
            required(document, name)
        self.resource_type.validate(document)
        if self.resource_type.has_unique_keys:
            self._check_key_is_free(document[self.resource_type.key_field], replaced)
        return document

    def _check_key_is_free(self, key: object, replaced: Json | None) -> None:
        for other in self.all():
            if other is not replaced and other[self.resource_type.key_field] == key:
                raise self.resource_type.duplicate_error(f"{self.resource_type.title} '{key}' already exists.")

    def _write(self, stored: _StoredDocument, document: Json) -> Json:
        """Stores the next revision. It may override a field that was set on the create, but never the id."""
        revision = self._revision(stored.id, stored.revision_number + 1)
        id_field = pick(stored.creation_fields, self.resource_type.id_field)
        written = stored.creation_fields | document | id_field | self.resource_type.set_on_write(revision)
        self._stored[stored.id] = replace(stored, document=written, revision_number=revision.number)
        return written


def _format_id(uuid: str, form: IdForm) -> str:
    digits = uuid.replace("-", "")
    match form:
        case "uuid":
            return uuid
        case "hex":
            return digits[:16]
        case "upper_hex":
            return digits[:16].upper()
        case "number":
            return str(int(digits[:12], base=16))
        case "dated":
            return f"0101-000000-{digits[:8]}"

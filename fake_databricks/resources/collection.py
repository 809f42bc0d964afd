"""Documents that are created, read, updated and deleted, and kept as they were sent."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import AlreadyExists, ApiError, InvalidParameter, NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.iam.identity import Identity


class Stamp(NamedTuple):
    """Who is writing a document, and when."""

    id: str
    user: str
    milliseconds: int
    text_time: str
    version: int


class ResourceType(NamedTuple):
    title: str
    """What messages call it."""
    id_seed: str
    """Ids follow from this text, and users' tests and stores hold those ids, so it must never change."""
    id_field: str
    id_form: str
    """`uuid`, `hex`, `HEX`, `number` or `dated`."""
    required: tuple[str, ...]
    """The first names the document."""
    defaults: Mapping[str, object] = {}
    made: Callable[[Stamp], Json] = lambda _: {}
    """The fields that the service sets on a create, and that no update takes away."""
    touched: Callable[[Stamp], Json] = lambda _: {}
    check: Callable[[Json], None] = lambda _: None
    unique: bool = False
    missing: type[ApiError] = NotFound
    trashes: bool = False
    """A delete only marks it."""
    levels: tuple[str, ...] = ()
    """Of permissions, the highest last."""
    object_type: str = ""


class Collection:
    def __init__(self, kind: ResourceType, identity: Identity, clock: Clock, ids: Ids) -> None:
        self.kind = kind
        self._identity = identity
        self._clock = clock
        self._ids = ids
        self._documents: dict[str, Json] = {}
        self._made: dict[str, tuple[Stamp, Json]] = {}
        self.on_delete: list[Callable[[str], None]] = []

    def get(self, document_id: object) -> Json:
        if (found := self._documents.get(str(document_id))) is None:
            raise self.kind.missing(f"{self.kind.title} {document_id} does not exist")
        return found

    def creator(self, document_id: str) -> str:
        self.get(document_id)
        return self._made[document_id][0].user

    def all(self) -> list[Json]:
        """By id, which follows from a name, so that clients who race each other still get one order."""
        return [each for _, each in sorted(self._documents.items()) if each.get("lifecycle_state") != "TRASHED"]

    def _new_id(self, name: object) -> str:
        uuid = self._ids.uuid(self.kind.id_seed, name)
        digits = uuid.replace("-", "")
        forms = {
            "hex": digits[:16],
            "HEX": digits[:16].upper(),
            "number": str(int(digits[:12], 16)),
            "dated": f"0101-000000-{digits[:8]}",
        }
        return forms.get(self.kind.id_form, uuid)

    def create(self, request: Json, document_id: str | None = None) -> Json:
        document = self._checked(request, None)
        document_id = document_id or self._new_id(document.get("cluster_name") or document[self.kind.required[0]])
        stamp = Stamp(document_id, self._identity.caller, self._clock.now, self._clock.timestamp(), 0)
        own = {self.kind.id_field: int(document_id) if self.kind.id_form == "number" else document_id}
        self._made[document_id] = stamp, self.kind.made(stamp) | own
        return self._store(document_id, document)

    def replace(self, document_id: object, request: Json) -> Json:
        current = self.get(document_id)
        kept = pick(current, *self._made[str(document_id)][1])
        return self._store(str(document_id), self._checked(request, current) | kept)

    def merge(self, document_id: object, request: Json, mask: str | None = None) -> Json:
        """A field that the mask names and the request leaves out is cleared."""
        current, names = self.get(document_id), mask.split(",") if mask and mask != "*" else list(request)
        kept = {name: value for name, value in current.items() if name not in names}
        return self._store(str(document_id), self._checked(kept | pick(request, *names), current))

    def _checked(self, request: Json, current: Json | None) -> Json:
        document, name = dict(self.kind.defaults) | request, self.kind.required[0]
        for field in self.kind.required:
            required(document, field)
        self.kind.check(document)
        if self.kind.unique and any(each is not current and each[name] == document[name] for each in self.all()):
            raise (AlreadyExists if name == "path" else InvalidParameter)(
                f"{self.kind.title} '{document[name]}' already exists."
            )
        return document

    def _store(self, document_id: str, document: Json) -> Json:
        first, made = self._made[document_id]
        stamp = first._replace(version=first.version + 1)
        self._made[document_id] = stamp, made
        now = stamp._replace(
            user=self._identity.caller, milliseconds=self._clock.now, text_time=self._clock.timestamp()
        )
        stored = self._documents[document_id] = (
            made | document | pick(made, self.kind.id_field) | self.kind.touched(now)
        )
        return stored

    def delete(self, document_id: object) -> None:
        document = self.get(document_id)
        if self.kind.trashes:
            document["lifecycle_state"] = "TRASHED"
            return
        del self._documents[str(document_id)], self._made[str(document_id)]
        for listener in self.on_delete:
            listener(str(document_id))

    def inventory(self) -> Iterator[tuple[str, str]]:
        return ((self.kind.title.lower(), str(each[self.kind.id_field])) for each in self.all())

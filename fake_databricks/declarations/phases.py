"""This module tracks long operations for resources whose states are worked out when a document is shown.

Such a resource has `on_create=TRACKED`. Its `show` reads the phase, and leaves the field `PROGRESS` out.
"""

from typing import Any, Literal

from fake_databricks.core.json_objects import Json, omit, without_empty
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Progress
from fake_databricks.resources.schema import schema_of

Phase = Literal["working", "done", "failed"]

PROGRESS = "progress"
TRACKED = Progress(
    working={PROGRESS: {"phase": "working"}},
    done={PROGRESS: {"phase": "done"}},
    failed=lambda message: {PROGRESS: {"phase": "failed", "message": message}},
)


def phase_of(document: Json) -> Phase:
    """Gives the phase of the document's latest long operation."""
    phase: Phase = document.get(PROGRESS, {}).get("phase", "done")
    return phase


def failure_of(document: Json) -> str | None:
    message: str | None = document.get(PROGRESS, {}).get("message")
    return message


def status_of(document: Json, working: str, done: str, failed: str) -> Json:
    """Gives the usual status object, with the state that the service has for the document's phase."""
    states = {"working": working, "done": done, "failed": failed}
    return without_empty(state=states[phase_of(document)], message=failure_of(document))


def untracked(document: Json) -> Json:
    return omit(document, PROGRESS)


def save_slowly(call: Call[Any], document_id: str, document: Json, progress: Progress = TRACKED) -> None:
    """Stores the next revision and starts a long operation. If a script fails that, the old values come back."""
    old = call.collection.get(document_id)
    standard.save(call, document_id, document)
    new = call.collection.get(document_id)
    old_values = {name: old.get(name) for name in schema_of(call.resource).fields if old.get(name) != new.get(name)}
    call.begin(document_id, progress._replace(failed=lambda message: old_values | progress.failed(message)))

"""This module is the store of `serve --state`: a log of all that has changed a workspace, which is replayed on opening.

The same calls give the same workspace, so the log holds no picture of our objects, which change between releases.
"""

import logging
from pathlib import Path

from fake_databricks.control.workspace_file import read_settings
from fake_databricks.core import documents
from fake_databricks.core.json_objects import Json
from fake_databricks.persistence.entry_file import EntryFile
from fake_databricks.persistence.replay import Replay
from fake_databricks.server import FakeDatabricks
from fake_databricks.services.jobs.scheduling.task_runner import WorkResult
from fake_databricks.workspace import ChangeKind, Workspace

logger = logging.getLogger(__name__)

_INTERRUPTED = WorkResult("The workspace was restarted while this task ran.")


class Store:
    """A store keeps one workspace in a folder. Its first entry is a header, and each further one is a change."""

    def __init__(self, folder: Path) -> None:
        self._file = EntryFile(folder)

    def open(self, file: Path | None, *, port: int, execute: bool) -> FakeDatabricks:
        """Returns a fake, not yet started, that is as the store left it and that records its changes there."""
        entries = self._file.read()
        header = self._header(entries, file, execute=execute)
        settings = (header["workspace"] or {}) | {"tokens": header["tokens"]}
        fake = FakeDatabricks(settings, port=port, execute=header["execute"])
        workspace = fake.workspace
        recorder = _Recorder(self._file, workspace)
        with workspace.lock:
            if entries:
                self._replay(workspace, entries[1:])
            else:
                self._file.create(header, recorder.new_entry("start"))
            workspace.store = recorder.record
            _fail_interrupted_work(workspace)
        return fake

    def _header(self, entries: list[Json], file: Path | None, *, execute: bool) -> Json:
        """The header holds the workspace file, since all that follows depends on it."""
        tokens = dict(read_settings(file, execute=execute).tokens)
        document = documents.load(file).value if file else None
        if not entries:
            return {"workspace": document, "execute": execute, "tokens": tokens}
        header = entries[0]
        has_other_file = file is not None and document != header["workspace"]
        lacks_execute = execute and not header["execute"]
        if has_other_file or lacks_execute:
            raise self._file.refusal("was made with another workspace file, or without --execute")
        return header

    def _replay(self, workspace: Workspace, changes: list[Json]) -> None:
        logger.info("replaying the store's %d changes", len(changes))
        replay = Replay(workspace)
        for number, entry in enumerate(changes, start=2):  # The header is entry 1.
            if not replay.apply(entry):
                raise self._file.refusal(f"cannot be opened: its entry {number} does not come out as it did")
        replay.finish()


class _Recorder:
    """A recorder appends each change of a workspace to the file, with the clock's reading."""

    def __init__(self, file: EntryFile, workspace: Workspace) -> None:
        self._file = file
        self._workspace = workspace
        self._last_reading = (0, 0)

    def record(self, kind: ChangeKind, details: Json) -> None:
        clock = self._workspace.clock
        if kind == "clock" and self._last_reading == (clock.now, clock.skipped):
            return
        self._file.append(self.new_entry(kind) | details)
        if kind == "reset":
            self._file.drop_all_but_header_and_last()

    def new_entry(self, kind: ChangeKind) -> Json:
        clock = self._workspace.clock
        self._last_reading = (clock.now, clock.skipped)
        return {"kind": kind, "now": clock.now, "skipped": clock.skipped, "url": self._workspace.url}


def _fail_interrupted_work(workspace: Workspace) -> None:
    """A task that was really running when the last server stopped cannot go on."""
    task_runner = workspace.runs.task_runner
    for attempt in list(task_runner.working):
        workspace.record_change("work", run_id=attempt.run_id, done=_INTERRUPTED._asdict(), stopped=False)
        task_runner.finish(attempt, _INTERRUPTED, stopped=False)

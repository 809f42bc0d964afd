"""`serve --state`: a SQLite file of all that has changed a workspace, in order. Opening it does it all again.

The same calls give the same workspace, so this holds no picture of our objects, which change from release to release.
"""

import base64
import json
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path

from werkzeug.test import Client

from fake_databricks.api.app import create_app
from fake_databricks.api.http.exchange import REPLAY_KEY
from fake_databricks.control.workspace_file import read_settings
from fake_databricks.core import documents
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.errors import backticked
from fake_databricks.server import FakeDatabricks
from fake_databricks.services.jobs.scheduling.model import Attempt
from fake_databricks.services.jobs.scheduling.task_runner import Done
from fake_databricks.workspace import Workspace

FORMAT = 1
FILE_NAME = "workspace.sqlite"
_INTERRUPTED = Done("The workspace was restarted while this task ran.")


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._database = sqlite3.connect(
                folder / FILE_NAME, timeout=0, isolation_level=None, check_same_thread=False
            )
            # A killed process loses nothing that it has handed to the system, so there is no wait for the disk.
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE; COMMIT"
            )
            [(version,)] = self._database.execute("PRAGMA user_version")
            if version > FORMAT:
                raise self._refusal(f"has format {version}, which is newer than this release's {FORMAT}")
            self._entries = (
                list(self._read()) if version or any(self._database.execute("SELECT 1 FROM sqlite_master")) else []
            )
        except sqlite3.Error as error:
            raise self._refusal(
                "is in use by another server" if "locked" in str(error) else f"is damaged: {error}"
            ) from None
        if version and len(self._entries) < 2:
            raise self._refusal("is damaged: its first entries are missing")
        self._moment = (0, 0)

    def _refusal(self, problem: str) -> SetupError:
        return SetupError(f"the state in {self._folder} {problem}; it was left as it is")

    def _read(self) -> Iterator[Json]:
        if self._database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
            raise self._refusal("is damaged: it fails SQLite's own check")
        for entry, checksum in self._database.execute("SELECT CAST(entry AS BLOB), checksum FROM entries ORDER BY id"):
            if zlib.crc32(entry or b"") != checksum:
                raise self._refusal("is damaged: an entry fails its checksum")
            yield json.loads(entry)

    def _append(self, entry: Json) -> None:
        text = json.dumps(entry)
        self._database.execute("INSERT INTO entries (entry, checksum) VALUES (?, ?)", (text, zlib.crc32(text.encode())))

    def open(self, file: Path | None, *, port: int, execute: bool) -> FakeDatabricks:
        """The workspace file is part of the store, since all that follows depends on it."""
        tokens = dict(read_settings(file, execute=execute).tokens)
        given = {"workspace": documents.load(file).value if file else None, "execute": execute}
        header: Json = self._entries[0] if self._entries else given | {"tokens": tokens}
        if (file and given["workspace"] != header["workspace"]) or (execute and not header["execute"]):
            raise self._refusal("was made with another workspace file, or without --execute")
        fake = FakeDatabricks(
            (header["workspace"] or {}) | {"tokens": header["tokens"]}, port=port, execute=header["execute"]
        )
        self._workspace = workspace = fake.workspace
        with workspace.lock:
            if self._entries:
                self._replay(workspace)
            else:
                self._database.execute("BEGIN")
                self._database.execute("CREATE TABLE entries (id INTEGER PRIMARY KEY, entry TEXT, checksum INTEGER)")
                self._database.execute(f"PRAGMA user_version = {FORMAT}")
                self._append(header)
                self._keep("start", {})
                self._database.execute("COMMIT")
            workspace.store = self._keep
            for attempt in list(workspace.runs.player.working):
                workspace.record_change("work", run_id=attempt.run_id, done=_INTERRUPTED._asdict(), stopped=False)
                workspace.runs.player.finish(attempt, _INTERRUPTED, stopped=False)
        return fake

    def _keep(self, kind: str, details: Json) -> None:
        clock = self._workspace.clock
        if kind == "clock" and self._moment == (clock.now, clock.skipped):
            return
        self._moment = (clock.now, clock.skipped)
        self._append({"kind": kind, "now": clock.now, "skipped": clock.skipped, "url": self._workspace.url} | details)
        if kind == "reset":
            self._database.execute("DELETE FROM entries WHERE id > 1 AND id < (SELECT max(id) FROM entries)")

    def _replay(self, workspace: Workspace) -> None:
        for number, entry in enumerate(self._entries[1:], start=2):
            if entry["kind"] in ("start", "reset"):
                workspace.reset(entry["now"])
            workspace.clock.mode, workspace.url = "manual", entry["url"]
            workspace.runs.player.is_replaying = workspace.notifications.is_replaying = True
            workspace.clock.replay_to(entry["now"], entry["skipped"])
            if not _do_again(workspace, entry):
                raise self._refusal(f"cannot be opened: its entry {number} does not come out as it did")
        workspace.clock.replay_to(workspace.clock.now, workspace.clock.skipped)
        workspace.clock.mode = workspace.settings.clock
        workspace.runs.player.is_replaying = workspace.notifications.is_replaying = False
        workspace.journal.problems.clear()
        self._entries = []


def _do_again(workspace: Workspace, entry: Json) -> bool:
    match entry["kind"]:
        case "request":
            sent = {"json": entry["body"]} if entry["raw"] is None else {"data": base64.b64decode(entry["raw"])}
            response = Client(create_app(workspace)).open(
                method=entry["method"],
                query_string=entry["query"],
                headers={"Authorization": entry["credential"] or ""},
                environ_overrides={REPLAY_KEY: entry["caller"], "PATH_INFO": entry["path"].encode().decode("latin-1")},
                **sent,
            )
            return bool(response.status_code < 400 or not entry["succeeded"] or entry["path"].startswith("/oidc/"))
        case "statement":
            return _run_again(workspace, entry)
        case "fault":
            workspace.faults.take(entry["route"])
        case "work":
            attempt = workspace.runs.history.find(entry["run_id"])
            if isinstance(attempt, Attempt):
                workspace.runs.player.finish(attempt, Done(**entry["done"]), stopped=entry["stopped"])
    return True


def _run_again(workspace: Workspace, entry: Json) -> bool:
    with workspace.identity.acting_as(entry["user"]):
        session = workspace.engine.session()
    views = [
        (
            catalog,
            schema,
            f"CREATE TEMPORARY VIEW {backticked(name)} ({', '.join(map(backticked, columns))}) AS {query}",
        )
        for name, catalog, schema, query, columns in entry["views"]
    ]
    # A temporary view may have outlived its table. If the statement needs it, the statement fails.
    for session.catalog, session.schema, text in [*views, (entry["catalog"], entry["schema"], entry["text"])]:
        workspace.engine.seed = entry["seed"] - 1
        execution = workspace.engine.start(session, text, entry["parameters"])
        execution.wait(None)
    return execution.state == "SUCCEEDED"

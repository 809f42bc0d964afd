"""This module rebuilds a workspace from a store's entries, by doing again what each one records."""

import base64
from collections.abc import Iterator
from typing import NamedTuple

from werkzeug.test import Client

from fake_databricks.api.app import create_app
from fake_databricks.api.http.exchange import REPLAY_KEY
from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.errors import backticked
from fake_databricks.services.jobs.scheduling.model import Attempt
from fake_databricks.services.jobs.scheduling.task_runner import WorkResult
from fake_databricks.workspace import Workspace


class _ReplayedStatement(NamedTuple):
    catalog: str
    schema: str
    text: str


class Replay:
    """A replay takes a new workspace through a store's entries. It runs no task and sends no webhook."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Flask's own test client would sort the keys of a body, and a document is kept in the order it was sent.
        self._client = Client(create_app(workspace))

    def apply(self, entry: Json) -> bool:
        """Moves the clock to the entry's time and does what it records. Returns whether that came out as before."""
        workspace = self._workspace
        if entry["kind"] in ("start", "reset"):
            workspace.reset(entry["now"])
        # A reset makes a new clock and new services, so these are set for each entry.
        workspace.clock.mode = "manual"
        workspace.url = entry["url"]
        self._set_replaying(True)
        workspace.clock.replay_to(entry["now"], entry["skipped"])

        match entry["kind"]:
            case "request":
                return self._send_request(entry)
            case "statement":
                return self._run_statement(entry)
            case "fault":
                workspace.faults.take(entry["route"])
            case "work":
                self._finish_work(entry)
        return True

    def finish(self) -> None:
        """Makes the workspace live again."""
        workspace = self._workspace
        workspace.clock.replay_to(workspace.clock.now, workspace.clock.skipped)
        workspace.clock.mode = workspace.settings.clock
        self._set_replaying(False)
        workspace.journal.problems.clear()

    def _set_replaying(self, is_replaying: bool) -> None:
        self._workspace.runs.task_runner.is_replaying = is_replaying
        self._workspace.notifications.is_replaying = is_replaying

    def _send_request(self, entry: Json) -> bool:
        body = {"json": entry["body"]} if entry["raw"] is None else {"data": base64.b64decode(entry["raw"])}
        wsgi_path = entry["path"].encode().decode("latin-1")
        response = self._client.open(
            method=entry["method"],
            query_string=entry["query"],
            headers={"Authorization": entry["credential"] or ""},
            environ_overrides={REPLAY_KEY: entry["caller"], "PATH_INFO": wsgi_path},
            **body,
        )
        # OAuth's view returns its refusals and raises none, so its entries say that they succeeded.
        may_be_refused = not entry["succeeded"] or entry["path"].startswith("/oidc/")
        return bool(may_be_refused or response.status_code < 400)

    def _run_statement(self, entry: Json) -> bool:
        engine = self._workspace.engine
        with self._workspace.identity.acting_as(entry["user"]):
            session = engine.session()
        # A temporary view may have outlived its table, so only the last statement has to succeed.
        for statement in _statements_of(entry):
            session.catalog = statement.catalog
            session.schema = statement.schema
            engine.seed = entry["seed"] - 1  # The engine adds one as it starts a statement.
            execution = engine.start(session, statement.text, entry["parameters"])
            execution.wait(None)
        return execution.state == "SUCCEEDED"

    def _finish_work(self, entry: Json) -> None:
        runs = self._workspace.runs
        attempt = runs.history.find(entry["run_id"])
        if isinstance(attempt, Attempt):
            runs.task_runner.finish(attempt, WorkResult(**entry["done"]), stopped=entry["stopped"])


def _statements_of(entry: Json) -> Iterator[_ReplayedStatement]:
    """Yields a statement for each temporary view that the session had, and then the entry's own."""
    for name, catalog, schema, query, columns in entry["views"]:
        column_list = ", ".join(backticked(column) for column in columns)
        text = f"CREATE TEMPORARY VIEW {backticked(name)} ({column_list}) AS {query}"
        yield _ReplayedStatement(catalog, schema, text)
    yield _ReplayedStatement(entry["catalog"], entry["schema"], entry["text"])

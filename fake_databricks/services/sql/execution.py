"""One statement, run in a thread of its own so that it can be polled and cancelled."""

import dataclasses
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import NamedTuple

from fake_databricks.core.errors import ApiError, NotServed, PermissionDenied
from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.errors import SqlError
from fake_databricks.services.sql.session import Cancelled, Control, Result, Session
from fake_databricks.services.sql.statements import dispatch

_QUICK_SECONDS = 0.05
_LOOK_SECONDS = 0.02


class Terms(NamedTuple):
    seconds: float
    seed: int
    """For `rand` and `uuid`."""
    report: Callable[[str], None]
    """Is told what must fail the test."""
    record_change: Callable[..., None]
    """Is told each statement that has changed something."""


class Execution:
    """Every method is called with the workspace's lock held."""

    def __init__(self, session: Session, statement: str, parameters: Mapping[str, Json], terms: Terms) -> None:
        self._connection = session
        self._writes = dispatch.may_write(statement)
        self._session = dataclasses.replace(session, parameters=parameters, control=Control(), seed=terms.seed)
        self._statement = statement
        self._seconds, self._seed, self._report, self._record_change = terms
        self._changed = threading.Condition(session.lock)
        self._deadline: threading.Timer | None = None
        self.state = "RUNNING"
        """Then `SUCCEEDED`, `FAILED` or `CANCELED`."""
        self.result = Result()
        self.error: SqlError | NotServed | None = None
        threading.Thread(target=self._run, name="fake-databricks-sql", daemon=True).start()

    def wait(self, seconds: float | None) -> None:
        """Most statements end at once, and never need a timer for their limit."""
        if self._changed.wait_for(self._has_ended, _QUICK_SECONDS if seconds != 0 else 0):
            return
        if not self._deadline:
            self._deadline = threading.Timer(self._seconds, self._time_out)
            self._deadline.daemon = True
            self._deadline.start()
        self._changed.wait_for(self._has_ended, seconds)

    def _has_ended(self) -> bool:
        return self.state != "RUNNING"

    def cancel(self) -> None:
        control = self._session.control
        control.cancelled = True
        # An interrupt that comes between two of DuckDB's calls is lost, so it is repeated.
        while not self._has_ended():
            if control.cursor:
                control.cursor.interrupt()
            self._changed.wait(_LOOK_SECONDS)

    def _time_out(self) -> None:
        with self._changed:
            if not self._has_ended():
                self.error = SqlError("QUERY_TIMEOUT", f"The statement ran for more than {self._seconds:g} seconds.")
                self.cancel()

    def _run(self) -> None:
        session = self._session
        with ExitStack() as turn:
            while self._writes and not session.control.cancelled:
                if session.storage.writer.acquire(timeout=_LOOK_SECONDS):
                    turn.callback(session.storage.writer.release)
                    break
            with self._changed, session.metastore.identity.acting_as(session.user):
                before = {
                    "catalog": session.catalog,
                    "schema": session.schema,
                    "user": session.user,
                    "seed": self._seed,
                }
                views = [
                    [name, *view.definition[:2], view.info["view_definition"], [each.name for each in view.columns]]
                    for name, view in session.temporary.items()
                ]
                self.state = self._outcome()
                if self._writes and self.state == "SUCCEEDED":
                    self._record_change(
                        "statement", text=self._statement, parameters=session.parameters, views=views, **before
                    )
                self._connection.catalog, self._connection.schema = session.catalog, session.schema
                if self._deadline:
                    self._deadline.cancel()
                self._changed.notify_all()

    def _outcome(self) -> str:
        try:
            self._session.control.check()
            self.result, self.error = dispatch.execute(self._session, self._statement), None
            return "SUCCEEDED"
        except Cancelled:
            return "FAILED" if self.error else "CANCELED"
        except SqlError as error:
            self.error = error
        except NotServed as error:
            error.args = (f"{error}, in: {self._statement.strip()[:300]}",)
            self.error = error
            self._report(str(error))
        except PermissionDenied as error:
            self.error = SqlError("INSUFFICIENT_PERMISSIONS", f"Insufficient privileges:\n{error}")
        except ApiError as error:
            self.error = SqlError(error.code, str(error))
        except RecursionError:
            self.error = SqlError("PARSE_SYNTAX_ERROR", "The statement is nested too deeply.")
        except Exception as error:
            self.error = SqlError("INTERNAL_ERROR", f"fake-databricks has a bug: {type(error).__name__}")
            self._report(
                f"fake-databricks has a bug in the statement {self._statement[:200]!r}:\n{traceback.format_exc()}"
            )
        return "FAILED"

"""This module knows whom each thread works for, and on which host the call came in."""

import threading
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from fake_databricks.control.workspace_file import ADMIN

if TYPE_CHECKING:
    from fake_databricks.iam.identity import Identity


class Callers(threading.local):
    """Each thread has its own caller.

    The user's own Python code, which has no token to show, is the admin. All of ours says whom it works for: a
    request names its caller, a task its `run_as`, and a timer starts as nobody.
    """

    name: str | None = ADMIN
    host: "Identity | None" = None
    """The identity of the workspace, or of the account, in which the caller acts."""

    def acting_as(self, name: str | None, host: "Identity | None" = None) -> AbstractContextManager[None]:
        return _ActingAs(self, name, host)


class _ActingAs:
    """Every request and every timer enters one of these, and a class takes half the time of a generator."""

    def __init__(self, callers: Callers, name: str | None, host: "Identity | None") -> None:
        self._callers = callers
        self._inside = (name, host)
        self._outside = (callers.name, callers.host)

    def __enter__(self) -> None:
        self._callers.name, self._callers.host = self._inside

    def __exit__(self, *error: object) -> None:
        self._callers.name, self._callers.host = self._outside

"""This module knows whom each thread works for, and on which host the call came in."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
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

    @contextmanager
    def acting_as(self, name: str | None, host: "Identity | None" = None) -> Iterator[None]:
        previous_name = self.name
        previous_host = self.host
        self.name = name
        self.host = host
        try:
            yield
        finally:
            self.name = previous_name
            self.host = previous_host

"""This module puts off making a service until it is first used, so that a start does not pay for importing it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

from fake_databricks.core.state import State

Service = TypeVar("Service")


class Lazy(Generic[Service]):
    """This holds a service that `make` imports and makes on the first call of `get`.

    With a store it is made at once, since a store's tables and timers must all be opened at the start.
    """

    def __init__(self, state: State, lock: AbstractContextManager[object], make: Callable[[], Service]) -> None:
        self._lock = lock
        self._make = make
        self.if_made: Service | None = make() if state.is_stored else None
        """The service, or None if nothing has used it yet."""

    def get(self) -> Service:
        if self.if_made is None:
            with self._lock:
                if self.if_made is None:
                    self.if_made = self._make()
        return self.if_made

"""Every call that the workspace answered, with credentials masked."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any, NamedTuple

from fake_databricks.control.faults import read_route, route_of
from fake_databricks.core.documents import Field
from fake_databricks.core.json_objects import Json

MAX_CALLS = 100_000
MAX_BYTES = 128 * 2**20
MAX_PROBLEMS = 1000
MASK = "***"
_SHORTEST_CREDENTIAL = 8
_SECRET_KEY = re.compile(
    r"(?<!page_)(?<!idempotency_)token$|(secret|password|private_key|access_key|string_value|bytes_value|integration_key)$",
    re.IGNORECASE,
)


_WEBHOOK_CONFIGS = ("generic_webhook", "slack", "microsoft_teams")


def _is_secret(key: str) -> bool:
    """A webhook's URL is its credential."""
    return key in _WEBHOOK_CONFIGS or bool(_SECRET_KEY.search(key[-40:]))


class Call(NamedTuple):
    method: str
    path: str
    query: dict[str, str]
    body: Any
    status: int
    """0 when the connection was dropped."""
    error: str | None = None
    """Why it failed. A failed SQL statement has one too, though its status is 200."""
    unknown_fields: tuple[str, ...] = ()
    """Those that the API does not have. They were kept, but the real service would ignore them."""

    @property
    def route(self) -> str:
        return route_of(self.method, self.path)

    def matches(self, route: str) -> bool:
        """`route` is such as `"POST jobs/run-now"`, in which `*` matches anything."""
        return fnmatchcase(self.route, read_route(Field(route, "route")))

    def __str__(self) -> str:
        notes = [self.error, self.unknown_fields and f"(unknown fields: {', '.join(self.unknown_fields)})"]
        return " ".join([f"{self.method} {self.path} -> {self.status or 'dropped'}", *map(str, filter(None, notes))])


class Journal:
    def __init__(self, credentials: Iterable[str]) -> None:
        self._calls: deque[Call] = deque()
        self._sizes: deque[int] = deque()
        self._bytes = 0
        self.recorded = 0
        """How many calls there have been, those that are forgotten too."""
        self._changed = threading.Condition()
        self._credentials: set[str] = set()
        self.hide(*credentials)
        self.problems: list[str] = []
        """Calls that we do not serve, and our own bugs. They fail the test; clear the list to accept them."""
        self.watchers: list[Callable[[Call, bytes], None]] = []
        """Each is given every call, with its reply's body."""

    def hide(self, *credentials: str) -> None:
        """Masks these wherever they show. Very short ones would match ordinary words."""
        self._credentials = self._credentials | {text for text in credentials if len(text) >= _SHORTEST_CREDENTIAL}

    def mask(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: MASK if _is_secret(key) else self.mask(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.mask(item) for item in value]
        if isinstance(value, str):
            for credential in self._credentials:
                value = value.replace(credential, MASK)
        return value

    def record(self, call: Call, reply: bytes, request_bytes: int = 0) -> None:
        call = Call(*map(self.mask, call))
        with self._changed:
            self._calls.append(call)
            self._sizes.append(request_bytes)
            self._bytes += request_bytes
            self.recorded += 1
            while len(self._calls) > MAX_CALLS or self._bytes > MAX_BYTES:
                self._calls.popleft()
                self._bytes -= self._sizes.popleft()
            self._changed.notify_all()
        for watcher in self.watchers:
            watcher(call, reply)

    def report(self, problem: str) -> None:
        problem = self.mask(problem)
        if len(self.problems) < MAX_PROBLEMS and problem not in self.problems:
            self.problems.append(problem)

    def __iter__(self) -> Iterator[Call]:
        with self._changed:
            return iter(list(self._calls))

    def __len__(self) -> int:
        return len(self._calls)

    def since(self, recorded: int) -> list[Call]:
        """The calls that came after `self.recorded` had this value."""
        with self._changed:
            return list(islice(reversed(self._calls), max(self.recorded - recorded, 0)))[::-1]

    def calls(self, route: str) -> list[Call]:
        return [call for call in self if call.matches(route)]

    def writes(self) -> list[Call]:
        return [call for call in self if call.method not in ("GET", "HEAD") and call.path.startswith("/api/")]

    def wait_for(self, route: str, *, count: int = 1, timeout: float = 60) -> Call:
        with self._changed:
            if not self._changed.wait_for(lambda: len(self.calls(route)) >= count, timeout):
                raise TimeoutError(f"call {count} to {route} did not come within {timeout:g}s")
            return self.calls(route)[count - 1]

    def clear(self) -> None:
        with self._changed:
            self._calls.clear()
            self._sizes.clear()
            self._bytes = 0

    def to_json(self) -> Json:
        return {
            "requests": [
                {k: v for k, v in call._asdict().items() if v or k not in Call._field_defaults} for call in self
            ]
        }

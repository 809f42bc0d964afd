"""This module makes calls fail on demand. A fault says which route fails, in what way and how many times."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from http import HTTPStatus
from itertools import islice
from typing import NamedTuple

from fake_databricks.core.documents import Field
from fake_databricks.core.errors import ApiError
from fake_databricks.core.operations import PLACEHOLDER
from fake_databricks.core.rules import Subject
from fake_databricks.core.state import State

MAX_DELAY_MINUTES = 10
MAX_DELAY_MS = MAX_DELAY_MINUTES * 60_000
MIN_STATUS = 400
MAX_STATUS = 599
FAULT_KEYS = ("route", "status", "error_code", "message", "retry_after", "drop", "delay", "skip", "times", "after")
_API_PREFIX = re.compile(r"^/?(api/[0-9.]+/)?")
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "*")
_ERROR_CODE_BY_STATUS = {
    400: "BAD_REQUEST",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "RESOURCE_CONFLICT",
    429: "REQUEST_LIMIT_EXCEEDED",
    503: "TEMPORARILY_UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def route_of(method: str, path: str) -> str:
    """Returns the method and the path without `/api/<version>/`, such as `"GET jobs/list"`."""
    return f"{method.upper()} {_API_PREFIX.sub('', path)}"


def read_route(field: Field) -> str:
    method, _, path = field.text().strip().partition(" ")
    if method.upper() not in METHODS or not path:
        field.fail("must be a method and a path, such as 'GET jobs/runs/get'")
    # The coverage page writes a path's values as `{name}`.
    return route_of(method, PLACEHOLDER.sub("*", path.strip()))


class FaultReply(NamedTuple):
    """This is the error that a fault answers with."""

    status: int
    code: str
    message: str


class Fault(NamedTuple):
    """A fault is a failure that some of the calls to a route will meet."""

    route: str
    reply: FaultReply | None
    retry_after: int | None
    """The seconds that the reply's `Retry-After` header gives."""
    drop: bool
    """Whether the connection is closed with no reply."""
    delay_ms: int
    skip: int
    """How many matching calls pass before the fault first fires."""
    times: int
    after: bool
    """Whether the call does its work before it fails."""

    @property
    def error(self) -> ApiError | None:
        if self.reply is None:
            return None
        return ApiError(self.reply.message, code=self.reply.code, status=self.reply.status)


def read_fault(field: Field) -> Fault:
    field.allow(*FAULT_KEYS)
    fault = Fault(
        route=read_route(field["route"]),
        reply=_read_reply(field) if field["status"] else None,
        retry_after=field["retry_after"].integer() if field["retry_after"] else None,
        drop=field["drop"].flag(),
        delay_ms=field["delay"].milliseconds("0s"),
        skip=field["skip"].integer(0),
        times=field["times"].integer(1, least=1),
        after=field["after"].flag(),
    )
    if not (fault.error or fault.drop or fault.delay_ms):
        field.fail("needs one of status, drop and delay")
    if fault.error and fault.drop:
        field["drop"].fail("cannot go with status: a dropped connection carries no reply")
    if fault.delay_ms > MAX_DELAY_MS:
        field["delay"].fail(f"must be at most {MAX_DELAY_MINUTES}m")
    for key in ("error_code", "message", "retry_after"):
        if field[key] and not fault.error:
            field[key].fail("needs a status")
    return fault


def _read_reply(field: Field) -> FaultReply:
    status = field["status"].integer(least=MIN_STATUS, most=MAX_STATUS)
    code = field["error_code"].text(_default_error_code(status))
    message = field["message"].text(f"{_status_phrase(status)} (injected fault)")
    return FaultReply(status, code, message)


def _default_error_code(status: int) -> str:
    if status in _ERROR_CODE_BY_STATUS:
        return _ERROR_CODE_BY_STATUS[status]
    return "INTERNAL_ERROR" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "BAD_REQUEST"


def _status_phrase(status: int) -> str:
    try:
        return HTTPStatus(status).phrase
    except ValueError:
        return "Error"


@dataclass(frozen=True)
class _CountedFault:
    fault: Fault
    matched_calls: int = 0

    @property
    def has_fired(self) -> bool:
        return self.matched_calls > self.fault.skip

    @property
    def is_used_up(self) -> bool:
        return self.matched_calls >= self.fault.skip + self.fault.times


class Faults:
    """These are the faults of a workspace, in the order in which they were added."""

    def __init__(self, state: State, lock: AbstractContextManager[object], faults: Iterable[Fault]) -> None:
        self._state = state
        self._lock = lock
        self._entries = state.table("faults", int, _CountedFault)
        state.once("faults", partial(self._append, faults))

    def _append(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            self._entries[len(self._entries)] = _CountedFault(fault)

    def add(self, fault: Mapping[str, object] | None = None, /, **fields: object) -> None:
        """Adds a fault in the workspace file's shape, given as a mapping or as keywords.

        For example, `add(route="GET jobs/list", status=503, times=2)` fails the next two such calls. An invalid fault
        raises `SetupError`.
        """
        document = {**(fault or {}), **fields}
        added = read_fault(Field(document, "fault"))
        with self._lock:
            self._append([added])
            self._state.commit()

    @property
    def has_any(self) -> bool:
        """Whether any fault was added."""
        return bool(self._entries)

    def take(self, route: str) -> Fault | None:
        """Counts a call, and returns the fault that fires on it. The faults after that one do not count the call."""
        for number, entry in self._entries.items():
            if entry.is_used_up or not fnmatchcase(route, entry.fault.route):
                continue
            counted = _CountedFault(entry.fault, entry.matched_calls + 1)
            self._entries[number] = counted
            if counted.has_fired:
                return entry.fault
        return None

    def unfired(self, skip: int = 0) -> list[str]:
        """Returns the route of each fault that has not fired yet, leaving out the first `skip` faults."""
        with self._lock:
            return [entry.fault.route for entry in islice(self._entries.values(), skip, None) if not entry.has_fired]

    def partly_fired(self, skip: int = 0) -> Iterator[tuple[Subject, str]]:
        """Gives each fault that has fired, but not as often as it says, with the problem in words."""
        for entry in islice(self._entries.values(), skip, None):
            fault = entry.fault
            if entry.has_fired and not entry.is_used_up:
                count = entry.matched_calls - fault.skip
                problem = f"The fault on '{fault.route}' fired {count} of its {fault.times} times."
                yield Subject("fault", fault.route), problem

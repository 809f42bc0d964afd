"""Failures on demand: each says where, what and how many times."""

import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from fnmatch import fnmatchcase
from http import HTTPStatus
from typing import NamedTuple

from fake_databricks.core.documents import Field
from fake_databricks.core.errors import ApiError

MAX_DELAY_MS = 600_000
_API_PREFIX = re.compile(r"^/?(api/[0-9.]+/)?")
_CODES = {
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
    """A method, and the path without `/api/<version>/`."""
    return f"{method.upper()} {_API_PREFIX.sub('', path)}"


def read_route(field: Field) -> str:
    method, _, path = field.text().strip().partition(" ")
    if method.upper() not in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "*") or not path:
        field.fail("must be a method and a path, such as 'GET jobs/runs/get'")
    return route_of(method, path.strip())


class Fault(NamedTuple):
    route: str
    error: ApiError | None
    retry_after: int | None
    drop: bool
    delay_ms: int
    skip: int
    times: int
    after: bool


def read_fault(field: Field) -> Fault:
    field.allow("route", "status", "error_code", "message", "retry_after", "drop", "delay", "skip", "times", "after")
    fault = Fault(
        route=read_route(field["route"]),
        error=_read_error(field) if field["status"] else None,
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
        field["delay"].fail(f"must be at most {MAX_DELAY_MS // 60_000}m")
    for key in ("error_code", "message", "retry_after"):
        if field[key] and not fault.error:
            field[key].fail("needs a status")
    return fault


def _read_error(field: Field) -> ApiError:
    status = field["status"].integer(least=400, most=599)
    phrase = next((known.phrase for known in HTTPStatus if known == status), "Error")
    code = field["error_code"].text(_CODES.get(status, "INTERNAL_ERROR" if status >= 500 else "BAD_REQUEST"))
    return ApiError(field["message"].text(f"{phrase} (injected fault)"), code=code, status=status)


class Faults:
    def __init__(self, lock: AbstractContextManager[object], faults: Iterable[Fault]) -> None:
        self._lock = lock
        self._faults = list(faults)
        self._seen = [0] * len(self._faults)

    def add(self, fault: Mapping[str, object] | None = None, /, **fields: object) -> None:
        """Takes a fault in the workspace file's shape, as a mapping or as keywords."""
        read = read_fault(Field({**(fault or {}), **fields}, "fault"))
        with self._lock:
            self._faults.append(read)
            self._seen.append(0)

    @property
    def exist(self) -> bool:
        return bool(self._faults)

    def concern(self, route: str) -> bool:
        return any(fnmatchcase(route, fault.route) for fault in self._faults)

    def take(self, route: str) -> Fault | None:
        """The fault that fires on this call. A call that one fault takes is not counted by later ones."""
        for index, fault in enumerate(self._faults):
            if fnmatchcase(route, fault.route):
                self._seen[index] += 1
                if fault.skip < self._seen[index] <= fault.skip + fault.times:
                    return fault
        return None

    def unfired(self) -> list[str]:
        with self._lock:
            return [fault.route for fault, seen in zip(self._faults, self._seen, strict=True) if seen <= fault.skip]

"""This module enforces the service's rate limits. They count real time, since that is what a client waits in."""

from collections import defaultdict, deque
from time import monotonic
from typing import NamedTuple

from fake_databricks.core.errors import ApiError

_CALLS_A_SECOND = {
    "jobs/create": 20,
    "jobs/delete": 10,
    "jobs/get": 20,
    "jobs/list": 20,
    "jobs/reset": 20,
    "jobs/run-now": 20,
    "jobs/update": 10,
    "jobs/runs/cancel": 10,
    "jobs/runs/cancel-all": 5,
    "jobs/runs/delete": 20,
    "jobs/runs/get": 100,
    "jobs/runs/get-output": 20,
    "jobs/runs/list": 30,
    "jobs/runs/repair": 5,
    "jobs/runs/submit": 35,
}


class _RateLimit(NamedTuple):
    name: str
    """Calls under one name are counted together."""
    calls: int
    seconds: int = 1


_PERMISSION_READS = _RateLimit("permission reads", 100)
_PERMISSION_WRITES = _RateLimit("permission writes", 30)
_JOB_CREATIONS = _RateLimit("job creations", 10_000, seconds=3600)


class RateLimits:
    """This class counts recent calls, and refuses those that the real service would refuse as too many."""

    def __init__(self) -> None:
        self._call_times: defaultdict[_RateLimit, deque[float]] = defaultdict(deque)

    def count(self, route: str) -> None:
        """Counts a call to a route, or raises the service's error if the call is over a limit."""
        method, _, path = route.partition(" ")
        limit = _limit_a_second(method, path)
        if limit and not self._admit(limit):
            raise ApiError(
                f"Current request rate exceeds the limit of {limit.calls} a second.",
                code="REQUEST_LIMIT_EXCEEDED",
                status=429,
            )
        if path == "jobs/create" and not self._admit(_JOB_CREATIONS):
            _, calls, seconds = _JOB_CREATIONS
            raise ApiError(
                f"There were already {calls} jobs created in past {seconds} seconds, exceeding rate limit: "
                f"{calls} job creations per {seconds} seconds.",
                code="INVALID_STATE",
            )

    def _admit(self, limit: _RateLimit) -> bool:
        """Says whether there is room for one more call, and counts the call if there is."""
        now = monotonic()
        times = self._call_times[limit]
        while times and times[0] <= now - limit.seconds:
            times.popleft()
        if len(times) >= limit.calls:
            return False
        times.append(now)
        return True


def _limit_a_second(method: str, path: str) -> _RateLimit | None:
    if path.startswith("permissions/"):
        return _PERMISSION_READS if method == "GET" else _PERMISSION_WRITES
    if path in _CALLS_A_SECOND:
        return _RateLimit(path, _CALLS_A_SECOND[path])
    return None

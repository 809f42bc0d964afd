"""The Jobs API's limits on calls a second. They run on real time, which is what a client waits in."""

from collections import defaultdict, deque
from time import monotonic

from fake_databricks.core.errors import ApiError

_JOBS = {
    **dict.fromkeys(("create", "get", "list", "reset", "run-now", "runs/get-output", "runs/delete"), 20),
    **dict.fromkeys(("update", "delete", "runs/cancel"), 10),
    "runs/submit": 35,
    "runs/get": 100,
    "runs/list": 30,
    "runs/repair": 5,
    "runs/cancel-all": 5,
}
_CREATIONS_AN_HOUR = 10_000


class RateLimits:
    def __init__(self) -> None:
        self._calls: defaultdict[tuple[str, int], deque[float]] = defaultdict(deque)

    def count(self, route: str) -> None:
        method, _, path = route.partition(" ")
        if path.startswith("permissions/"):
            name, limit = ("permission reads", 100) if method == "GET" else ("permission writes", 30)
        else:
            name, limit = path, _JOBS.get(path.removeprefix("jobs/"), 0) if path.startswith("jobs/") else 0
        if limit and self._is_over(name, limit, 1):
            raise ApiError(
                f"Current request rate exceeds the limit of {limit} a second.",
                code="REQUEST_LIMIT_EXCEEDED",
                status=429,
            )
        if path == "jobs/create" and self._is_over(name, _CREATIONS_AN_HOUR, 3600):
            raise ApiError(
                f"There were already {_CREATIONS_AN_HOUR} jobs created in past 3600 seconds, exceeding rate limit: "
                f"{_CREATIONS_AN_HOUR} job creations per 3600 seconds.",
                code="INVALID_STATE",
            )

    def _is_over(self, name: str, limit: int, seconds: int) -> bool:
        calls, now = self._calls[name, seconds], monotonic()
        while calls and calls[0] <= now - seconds:
            calls.popleft()
        if len(calls) >= limit:
            return True
        calls.append(now)
        return False

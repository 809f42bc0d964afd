"""This module records every call that the workspace answered, with its secrets masked."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any, NamedTuple

from fake_databricks.control.faults import read_route, route_of
from fake_databricks.control.workspace_file import FIRST_WORKSPACE_NAME
from fake_databricks.core.documents import Field
from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import MASK, Masker, escape_unprintable
from fake_databricks.core.secrecy.excerpts import quoted_parts
from fake_databricks.core.secrecy.patterns import lazy_pattern

logger = logging.getLogger(__name__)

MAX_CALLS = 100_000
MAX_BYTES = 128 * 2**20
MAX_PROBLEMS = 1000
_SHORTEST_IN_A_NAME = 8
_SERVICE_IN_A_PATH = lazy_pattern(r"/api/[0-9.]++/(?:unity-catalog/)?[a-z-]++(?=/|\Z)")
_CATALOG_SECRETS = "/api/2.1/unity-catalog/secrets"


class Call(NamedTuple):
    """A call is one request that the workspace received, with the status of its reply."""

    method: str
    path: str
    query: dict[str, str]
    body: Any
    status: int
    """The HTTP status, or 0 when the connection was dropped."""
    error: str | None = None
    """Why the call failed. A failed SQL statement has an error too, though its status is 200."""
    unknown_fields: tuple[str, ...] = ()
    """The fields of the request that the API does not have. They were kept, but the real service would ignore them."""

    @property
    def host(self) -> str:
        """Where the call went: `"account"`, or a workspace's name. The first workspace's is `"default"`."""
        return FIRST_WORKSPACE_NAME

    @property
    def rule(self) -> str | None:
        """The id of the rule that refused the call or its SQL statement, if one did."""
        return None

    def on_host(self, host: str) -> "Call":
        """Gives the same call, as one that went to this host."""
        return _with_details(self, host, self.rule)

    def refused_by(self, rule: str) -> "Call":
        """Gives the same call, as one that this rule refused."""
        return _with_details(self, self.host, rule)

    @property
    def route(self) -> str:
        """The method and the path without `/api/<version>/`, such as `"POST jobs/run-now"`."""
        return route_of(self.method, self.path)

    def matches(self, route: str) -> bool:
        """Says whether this call went to a route such as `"POST jobs/run-now"`, in which `*` matches anything."""
        return fnmatchcase(self.route, read_route(Field(route, "route")))

    def __str__(self) -> str:
        text = f"{self.method} {self.path} -> {self.status or 'dropped'}"
        if self.host != FIRST_WORKSPACE_NAME:
            text = f"[{self.host}] {text}"
        if self.error:
            text += f" {self.error}"
        if self.unknown_fields:
            text += f" (unknown fields: {', '.join(self.unknown_fields)})"
        return text


class _DetailedCall(Call):
    """The host and the rule are no fields of the tuple, since programs unpack a call into its seven fields."""

    host_name: str
    rule_id: str | None

    @property
    def host(self) -> str:
        return self.host_name

    @property
    def rule(self) -> str | None:
        return self.rule_id


def _with_details(call: Call, host: str, rule: str | None) -> Call:
    if host == call.host and rule == call.rule:
        return call
    detailed = _DetailedCall(*call)
    detailed.host_name = host
    detailed.rule_id = rule
    return detailed


class Journal:
    """The journal lists the calls that the account and its workspaces have answered, the oldest first.

    Iterate over it, or ask for the calls to one route. It forgets its oldest calls once it holds 100,000 calls or
    128 MiB of requests. Each call is also logged at INFO, without its body.
    """

    def __init__(self, credentials: Iterable[str], masker: Masker | None = None) -> None:
        self._calls: deque[Call] = deque()
        self._sizes: deque[int] = deque()
        self._total_bytes = 0
        self.recorded = 0
        """How many calls there have been, including those that the journal has forgotten."""
        self._changed = threading.Condition()
        self.masker = masker or Masker()
        """This does the work of `hide` and `mask`. The harness shares it, so both hide the same."""
        self.hide(*credentials)
        self.problems: list[str] = []
        """Calls that the fake does not serve, and its own bugs. They fail the test; clear the list to accept them."""
        self.watchers: list[Callable[[Call, bytes], None]] = []
        """Each of these functions is given every call, with the body of its reply."""

    def hide(self, *credentials: str) -> None:
        """Masks these texts from now on, also where they are escaped or encoded. A short word stays in names."""
        for credential in credentials:
            self.masker.hide(credential, in_names=len(credential) >= _SHORTEST_IN_A_NAME)

    def mask(self, value: Any) -> Any:
        """Returns a text or a JSON document with `***` for each secret: one that is known, or has a name or a form."""
        return self.masker.mask(value)

    def record(self, call: Call, reply: bytes, request_bytes: int = 0) -> None:
        """Masks a call and adds it. `request_bytes` is what the call counts towards the journal's size limit."""
        masked = self._masked(call)
        call = masked if type(call) is Call else _with_details(masked, call.host, call.rule)
        if logger.isEnabledFor(logging.INFO):
            logger.info("%s", _log_line(call))
        with self._changed:
            self._calls.append(call)
            self._sizes.append(request_bytes)
            self._total_bytes += request_bytes
            self.recorded += 1
            while len(self._calls) > MAX_CALLS or self._total_bytes > MAX_BYTES:
                self._calls.popleft()
                self._total_bytes -= self._sizes.popleft()
            self._changed.notify_all()
        for watcher in self.watchers:
            watcher(call, reply)

    def _masked(self, call: Call) -> Call:
        masker = self.masker
        body = masker.mask(_without_values(call.body) if call.path.startswith(_CATALOG_SECRETS) else call.body)
        if call.error and body != call.body and (parts := quoted_parts(masker.mask(call.error), call.body, body)):
            # The client gets the error as it is, and may print it. So these parts must be known from now on.
            masker.hide(*parts)
            with self._changed:
                self.problems[:] = map(masker.mask, self.problems)
        return Call(
            call.method,
            self._masked_path(call.path),
            masker.mask(call.query),
            body,
            call.status,
            masker.mask(call.error),
            tuple(map(masker.mask_name, call.unknown_fields)),
        )

    def _masked_path(self, path: str) -> str:
        """The service's name stays, so that a secret such as `jobs` cannot hide which calls were made."""
        masked = self.masker.mask_name(path)
        if masked != path and (service := _SERVICE_IN_A_PATH.match(path)):
            return service[0] + self.masker.mask_name(path[service.end() :])
        return masked

    def report(self, problem: str) -> None:
        """Adds a text to `problems`, unless it is there already."""
        problem = self.mask(problem)
        with self._changed:
            if len(self.problems) < MAX_PROBLEMS and problem not in self.problems:
                self.problems.append(problem)

    def __iter__(self) -> Iterator[Call]:
        with self._changed:
            return iter(list(self._calls))

    def __len__(self) -> int:
        return len(self._calls)

    def since(self, recorded: int) -> list[Call]:
        """Returns the calls that came after the journal's `recorded` had this value."""
        with self._changed:
            count = max(self.recorded - recorded, 0)
            newest_first = list(islice(reversed(self._calls), count))
        return newest_first[::-1]

    def calls(self, route: str) -> list[Call]:
        """Returns the calls to a route such as `"POST jobs/run-now"`, in which `*` matches anything."""
        return [call for call in self if call.matches(route)]

    def writes(self) -> list[Call]:
        """Returns the calls under `/api/` whose method is neither GET nor HEAD."""
        return [call for call in self if call.method not in ("GET", "HEAD") and call.path.startswith("/api/")]

    def wait_for(self, route: str, *, count: int = 1, timeout: float = 60) -> Call:
        """Waits until a route has had `count` calls, and returns the last of those.

        It raises `TimeoutError` after `timeout` real seconds.
        """
        with self._changed:
            if not self._changed.wait_for(lambda: len(self.calls(route)) >= count, timeout):
                raise TimeoutError(f"call {count} to {route} did not come within {timeout:g}s")
            return self.calls(route)[count - 1]

    def clear(self) -> None:
        """Forgets every call. `recorded` and `problems` stay as they are."""
        with self._changed:
            self._calls.clear()
            self._sizes.clear()
            self._total_bytes = 0

    def to_json(self) -> Json:
        """Returns the document that `GET /_fake/journal` answers with."""
        return {"requests": [_call_to_json(call) for call in self]}


def _log_line(call: Call) -> str:
    address = call.path
    if call.query:
        address += "?" + "&".join(f"{name}={value}" for name, value in call.query.items())
    if call.host != FIRST_WORKSPACE_NAME:
        address = f"[{call.host}] {address}"
    return escape_unprintable(f"{call.method} {address} -> {call.status or 'dropped'}")


def _without_values(document: Any) -> Any:
    """A secret of Unity Catalog holds its text in `value`, a key that is harmless anywhere else."""
    if not isinstance(document, dict):
        return document
    return {key: MASK if key == "value" else _without_values(item) for key, item in document.items()}


def _call_to_json(call: Call) -> Json:
    document = call._asdict()
    if call.host != FIRST_WORKSPACE_NAME:
        document["host"] = call.host
    if call.rule:
        document["rule"] = call.rule
    if not call.error:
        del document["error"]
    if not call.unknown_fields:
        del document["unknown_fields"]
    return document

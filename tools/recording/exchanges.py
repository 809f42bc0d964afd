"""A provider's requests with our replies, in a form and an order that are the same on every run."""

import json
import re
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from fake_databricks import FakeDatabricks
from fake_databricks.control.journal import Call
from fake_databricks.core.json_objects import Json, without_empty

HOST = "http://workspace"
_PAIR = r"'[^']*'='[^']*'"
_UNORDERED_SQL = (
    (re.compile(rf"((?:TBLPROPERTIES|OPTIONS) \()({_PAIR}(?:, {_PAIR})*)"), re.compile(_PAIR)),
    (re.compile(r"(DROP COLUMN IF EXISTS \()([^)]*)"), re.compile("`[^`]*`")),
)


def without_port(value: Any, fake: FakeDatabricks) -> Any:
    return json.loads(json.dumps(value).replace(fake.url, HOST))


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _sorted_items(item: re.Pattern[str]) -> Callable[[re.Match[str]], str]:
    return lambda found: found[1] + ", ".join(sorted(item.findall(found[2])))


def _in_order(body: Json) -> Json:
    """The provider writes these from Go maps, whose order is random."""
    if "statement" in body:
        for clause, item in _UNORDERED_SQL:
            body["statement"] = clause.sub(_sorted_items(item), body["statement"])
    for change in body.get("changes", ()):
        change.update({key: sorted(change[key]) for key in ("add", "remove") if key in change})
    body.get("changes", []).sort(key=canonical)
    return body


def _kept_of(reply: bytes, request: Json, fake: FakeDatabricks) -> Any:
    """Neither a volume's file nor a credential goes into a recording."""
    return None if "/fs/files/" in request["path"] else fake.journal.mask(json.loads(reply))


class Listener:
    def __init__(self, fake: FakeDatabricks) -> None:
        self._fake = fake
        self._heard: list[tuple[float, Json]] = []
        fake.journal.watchers.append(self._hear)

    def _hear(self, call: Call, reply: bytes) -> None:
        body = _in_order(json.loads(json.dumps(call.body))) if call.body else None
        request = without_empty(method=call.method, path=call.path, query=call.query or None, body=body)
        exchange = request | {"status": call.status, "reply": _kept_of(reply, request, self._fake)}
        self._heard.append((time.time(), without_port(exchange, self._fake)))

    def in_sequence(self) -> list[Json]:
        heard, self._heard = self._heard, []
        return [exchange for _, exchange in heard]

    def reads(self) -> list[Json]:
        """Tofu walks independent resources in random order, and a plan changes nothing."""
        return _distinct(self.in_sequence())

    def of_apply(self, events: list[Json], needs: Mapping[str, set[str]]) -> list[Json]:
        """Grouped by resource, in one of the orders that tofu allows. It needs `-parallelism=1`."""
        heard, self._heard = self._heard, []
        groups = []
        for start, end in zip(
            _of_type(events, "apply_start"), _of_type(events, "apply_complete", "apply_errored"), strict=True
        ):
            address, deletes = start["hook"]["resource"]["addr"], start["hook"]["action"] == "delete"
            depth = len(needs.get(address.partition("[")[0], ()))
            own = [each for each in heard if _moment(start) <= each[0] <= _moment(end)]
            heard = [each for each in heard if each not in own]
            groups.append(((not deletes, -depth if deletes else depth, address), [exchange for _, exchange in own]))
        ordered = [exchange for _, own in sorted(groups, key=lambda group: group[0]) for exchange in own]
        return _distinct(exchange for _, exchange in heard) + ordered


def _of_type(events: list[Json], *types: str) -> list[Json]:
    return [event for event in events if event.get("type") in types]


def _moment(event: Json) -> float:
    return datetime.fromisoformat(event["@timestamp"]).timestamp()


def _distinct(exchanges: Iterable[Json]) -> list[Json]:
    return [json.loads(text) for text in sorted(set(map(canonical, exchanges)))]


def writes(exchanges: Iterable[Json]) -> list[str]:
    """What two providers must agree on, in any order."""
    requests = ({key: value for key, value in each.items() if key != "reply"} for each in exchanges)
    return sorted(canonical(request) for request in requests if request["method"] != "GET")


def send(fake: FakeDatabricks, request: Json) -> Json:
    """Makes a recorded request again, and returns the exchange."""
    query = urlencode(request.get("query", {}))
    with urllib3.PoolManager(retries=False) as pool:
        response = pool.request(
            request["method"],
            f"{fake.url}{quote(request['path'], safe='/%')}?{query}",
            json=request.get("body"),
            headers={"Authorization": f"Bearer {fake.env['DATABRICKS_TOKEN']}"},
        )
    return request | {"status": response.status, "reply": without_port(_kept_of(response.data, request, fake), fake)}

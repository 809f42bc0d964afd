"""This module gives a request and its reply, together an exchange, a form that is the same on every run."""

import json
import re
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from fake_databricks import FakeDatabricks
from fake_databricks.control.journal import Call
from fake_databricks.core.json_objects import Json, without_empty

_RECORDED_URL = "http://workspace"
_PROPERTY = r"'[^']*'='[^']*'"
_QUOTED_COLUMN = "`[^`]*`"
_PROPERTY_LIST = re.compile(rf"(?P<opening>(?:TBLPROPERTIES|OPTIONS) \()(?P<items>{_PROPERTY}(?:, {_PROPERTY})*)")
_DROPPED_COLUMN_LIST = re.compile(r"(?P<opening>DROP COLUMN IF EXISTS \()(?P<items>[^)]*)")


def canonical(value: object) -> str:
    """Return JSON text that is the same for equal values."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def with_fixed_url(value: object, fake: FakeDatabricks) -> Any:
    """Return a copy in which a fixed URL stands for the fake's, whose port differs on every run."""
    return json.loads(json.dumps(value).replace(fake.url, _RECORDED_URL))


def exchange_of(fake: FakeDatabricks, call: Call, reply: bytes) -> Json:
    """Return a call that the fake has served in the form that a recording holds."""
    body = _with_sorted_lists(call.body) if call.body else None
    exchange = without_empty(method=call.method, path=call.path, query=call.query or None, body=body)
    exchange["status"] = call.status
    exchange["reply"] = _recordable_reply(fake, call.path, reply)
    fixed: Json = with_fixed_url(exchange, fake)
    return fixed


def send(fake: FakeDatabricks, request: Json) -> Json:
    """Make a recorded request again, and return the exchange."""
    path = quote(request["path"], safe="/%")
    query = urlencode(request.get("query", {}))
    with urllib3.PoolManager(retries=False) as pool:
        response = pool.request(
            request["method"],
            f"{fake.url}{path}?{query}",
            json=request.get("body"),
            headers={"Authorization": f"Bearer {fake.env['DATABRICKS_TOKEN']}"},
        )
    reply = _recordable_reply(fake, request["path"], response.data)
    return request | {"status": response.status, "reply": with_fixed_url(reply, fake)}


def _recordable_reply(fake: FakeDatabricks, path: str, reply: bytes) -> object:
    """Neither a volume's file nor a credential goes into a recording."""
    if "/fs/files/" in path:
        return None
    return fake.journal.mask(json.loads(reply))


def _with_sorted_lists(sent_body: Json) -> Json:
    """Return a copy in which those lists are sorted that the provider writes from Go maps, in random order."""
    body: Json = json.loads(json.dumps(sent_body))
    if "statement" in body:
        body["statement"] = _sort_sql_lists(body["statement"], _PROPERTY_LIST, _PROPERTY)
        body["statement"] = _sort_sql_lists(body["statement"], _DROPPED_COLUMN_LIST, _QUOTED_COLUMN)
    if "changes" in body:
        for change in body["changes"]:
            change.get("add", []).sort()
            change.get("remove", []).sort()
        body["changes"].sort(key=canonical)
    return body


def _sort_sql_lists(statement: str, list_pattern: re.Pattern[str], item_pattern: str) -> str:
    def sorted_list(match: re.Match[str]) -> str:
        items = re.findall(item_pattern, match["items"])
        return match["opening"] + ", ".join(sorted(items))

    return list_pattern.sub(sorted_list, statement)

"""This module sends probes, and reads and writes them. A probe is a request, with the answer that a release gave.

A line of `replies.jsonl` has the `method`, the `path` with its query, the `credential` (an Authorization header), the
`status` and the `reply`. Where they apply, it also has:

- `body`, which is sent as JSON, or `text`, which is sent as it is.
- `varies`: the names of the reply's fields that follow real time. Their values are left out.
- `after_restart`: the `status` and `reply` of the same release after a restart, if they were not the live server's.

Only one thing is always normalised: the port of a loopback address in a reply.
"""

import base64
import json
import re
from collections.abc import Collection, Iterable
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from fake_databricks.core.json_objects import Json

FILE_NAME = "replies.jsonl"
DROPPED = 0
"""This is the status of a request whose connection was closed with no reply."""

_LOOPBACK_ADDRESS = re.compile(r"127\.0\.0\.1:[0-9]+")
_TIMEOUT_SECONDS = 60


class ProbeAnswer(NamedTuple):
    """An answer is a status and a reply. A reply that is not JSON is given as `{"base64": ...}`."""

    status: int
    reply: Any


def send(url: str, probe: Json) -> ProbeAnswer:
    """Send the probe's request to the server at `url`."""
    headers = {}
    content = None
    if probe["credential"]:
        headers["Authorization"] = probe["credential"]
    if "body" in probe:
        headers["Content-Type"] = "application/json"
        content = json.dumps(probe["body"]).encode()
    elif "text" in probe:
        is_form = probe["path"].startswith("/oidc/")
        headers["Content-Type"] = "application/x-www-form-urlencoded" if is_form else "application/octet-stream"
        content = probe["text"].encode()

    with closing(HTTPConnection(urlsplit(url).netloc, timeout=_TIMEOUT_SECONDS)) as connection:
        connection.request(probe["method"], probe["path"], content, headers)
        try:
            response = connection.getresponse()
        except ConnectionResetError:
            return ProbeAnswer(DROPPED, None)
        data = response.read()
    if not response.getheader("Content-Type", "").startswith("application/json"):
        return ProbeAnswer(response.status, {"base64": base64.b64encode(data).decode()})
    reply = json.loads(_LOOPBACK_ADDRESS.sub("127.0.0.1:PORT", data.decode()))
    return ProbeAnswer(response.status, _without_values(reply, probe.get("varies", ())))


def live_answer(probe: Json) -> ProbeAnswer:
    """Return what the server that wrote the store answered, without ever having stopped."""
    return ProbeAnswer(probe["status"], probe["reply"])


def read(folder: Path) -> list[Json]:
    with (folder / FILE_NAME).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(folder: Path, probes: Iterable[Json]) -> None:
    lines = [json.dumps(probe, ensure_ascii=False, separators=(",", ":")) + "\n" for probe in probes]
    (folder / FILE_NAME).write_text("".join(lines), encoding="utf-8")


def _without_values(value: object, names: Collection[str]) -> object:
    if isinstance(value, list):
        return [_without_values(item, names) for item in value]
    if isinstance(value, dict):
        return {name: "VARIES" if name in names else _without_values(item, names) for name, item in value.items()}
    return value

"""Notification destinations, and all that was sent to them. Only a webhook on loopback is really called."""

import base64
import json
import threading
from collections import deque
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import InvalidParameter, NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, required
from fake_databricks.core.locking import run_unlocked

MAX_KEPT = 100_000
_TIMEOUT_SECONDS = 5
_TYPES = {
    "generic_webhook": "WEBHOOK",
    "email": "EMAIL",
    "slack": "SLACK",
    "microsoft_teams": "MICROSOFT_TEAMS",
    "pagerduty": "PAGERDUTY",
}


class Email(NamedTuple):
    to: str
    event: str
    job_id: int
    run_id: int
    task_key: str | None
    time: int


class Webhook(NamedTuple):
    destination: str
    body: Json
    result: str
    """The receiver's status code, or why it was not reached."""


class Notifications:
    def __init__(self, webhooks: dict[str, str], clock: Clock, ids: Ids, lock: threading.RLock) -> None:
        self._lock = lock
        self._clock = clock
        self._ids = ids
        self._destinations: dict[str, Json] = {
            name: {"display_name": name, "config": {"generic_webhook": {"url": url}}} for name, url in webhooks.items()
        }
        self.is_replaying = False
        self.emails: deque[Email] = deque(maxlen=MAX_KEPT)
        self.webhooks: deque[Webhook] = deque(maxlen=MAX_KEPT)

    def ids(self) -> list[str]:
        return sorted(self._destinations)

    def show(self, destination_id: str) -> Json:
        """A URL or a key is never read back: the service says only that it is set."""
        if not (destination := self._destinations.get(destination_id)):
            raise NotFound(f"Notification destination {destination_id} does not exist.")
        [(kind, config)] = destination["config"].items()
        shown = config if kind == "email" else {f"{name}_set": True for name in config if not name.endswith("_set")}
        return destination | {"id": destination_id, "destination_type": _TYPES[kind], "config": {kind: shown}}

    def save(self, request: Json, destination_id: str | None = None) -> Json:
        destination = self._destinations[self.show(destination_id)["id"]] if destination_id else {}
        destination = {name: required(destination | request, name) for name in ("display_name", "config")}
        if len(destination["config"]) != 1 or not destination["config"].keys() <= _TYPES.keys():
            raise InvalidParameter(f"config must have exactly one of {', '.join(_TYPES)}.")
        destination_id = destination_id or self._ids.uuid("destination", destination["display_name"])
        self._destinations[destination_id] = destination
        return self.show(destination_id)

    def delete(self, destination_id: str) -> None:
        del self._destinations[self.show(destination_id)["id"]]

    def notify(self, destination_id: str, body: Json) -> None:
        self._clock.after(0, partial(self._deliver, destination_id, body))

    def _deliver(self, destination_id: str, body: Json) -> None:
        config = self._destinations.get(destination_id, {}).get("config", {})
        for address in config.get("email", {}).get("addresses", ()):
            event, task_key = body["event_type"].removeprefix("jobs."), body.get("task", {}).get("task_key")
            self.emails.append(
                Email(address, event, body["job"]["job_id"], body["run"]["run_id"], task_key, self._clock.now)
            )
        result = "not sent: not a generic webhook" if config else "not sent: no such destination"
        if self.is_replaying:
            result = "sent before the restart"
        elif webhook := config.get("generic_webhook"):
            done = run_unlocked(self._lock, partial(_post, webhook, body))
            result = f"not delivered: {type(error).__name__}" if (error := done.exception()) else done.result()
        self.webhooks.append(Webhook(destination_id, body, result))

    def to_json(self) -> Json:
        return {
            "emails": [each._asdict() for each in self.emails],
            "webhooks": [each._asdict() for each in self.webhooks],
        }


def _post(webhook: Json, body: Json) -> str:
    from http.client import HTTPConnection  # It uses no proxy and follows no redirect.

    url = urlsplit(webhook.get("url", ""))
    if url.scheme != "http" or url.hostname not in ("127.0.0.1", "localhost"):
        return "not sent: not an http URL on loopback"
    headers = {"Content-Type": "application/json"}
    if "username" in webhook:
        headers["Authorization"] = (
            "Basic " + base64.b64encode(f"{webhook['username']}:{webhook.get('password', '')}".encode()).decode()
        )
    connection = HTTPConnection("127.0.0.1", url.port, timeout=_TIMEOUT_SECONDS)
    try:
        connection.request(
            "POST", url._replace(scheme="", netloc="", fragment="").geturl() or "/", json.dumps(body), headers
        )
        with connection.getresponse() as response:
            return str(response.status)
    finally:
        connection.close()

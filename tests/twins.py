"""This module gives the same requests to a stored workspace and to one in memory, and demands the same replies."""

import json
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, NamedTuple

from fake_databricks import FakeDatabricks
from fake_databricks.core.json_objects import omit
from kept import KeptFake, no_room_for_records
from support import Api


class Reply(NamedTuple):
    status: int
    body: Any
    """A JSON document, or else the bytes that came."""

    @property
    def is_failed_statement(self):
        return self.status == HTTPStatus.OK and self.body.get("status", {}).get("state") == "FAILED"


class Twins:
    """`kept` is stored and may be restarted. `twin` lives in memory, and shows what the replies have to be."""

    def __init__(self, kept, twin):
        self.kept = kept
        self.twin = twin
        self._kept_api = Api(kept)
        self._twin_api = Api(twin)
        self._has_lost_statement_ids = False

    def send(self, route, json=None, **options):
        """Returns the reply that both give, whatever its status."""
        return self._demand_of_twin(_reply_of(self._kept_api, route, json, options), route, json, options)

    def __call__(self, route, json=None, **options):
        """Returns the body that both give to a call that must succeed."""
        reply = self.send(route, json, **options)
        assert reply.status == HTTPStatus.OK, reply
        return reply.body

    def send_to_full_disk(self, route, json=None, **options):
        """Returns the reply that is given while nothing can be stored. If it refuses, the twin is never asked."""
        with no_room_for_records():
            reply = _reply_of(self._kept_api, route, json, options)
        if reply.status == HTTPStatus.INSUFFICIENT_STORAGE:
            return reply
        if route == "POST 2.0/sql/statements":
            # A query runs even if the draw of its id cannot be stored.
            self._has_lost_statement_ids = True
            # Whatever it failed for, it has used up no identity value, as it would in the twin.
            if reply.is_failed_statement:
                return reply
        return self._demand_of_twin(reply, route, json, options)

    def _demand_of_twin(self, reply, route, json, options):
        assert reply.status != HTTPStatus.INTERNAL_SERVER_ERROR, self.kept.journal.problems
        twins_reply = _reply_of(self._twin_api, route, json, options)
        assert self._comparable(reply) == self._comparable(twins_reply), f"{route} {json}"
        return reply

    def _comparable(self, reply):
        if self._has_lost_statement_ids and isinstance(reply.body, dict):
            return Reply(reply.status, omit(reply.body, "statement_id"))
        return reply


@contextmanager
def twins(path, workspace_file=None):
    twin = FakeDatabricks(workspace_file).start()
    try:
        with KeptFake(path, workspace_file) as kept:
            yield Twins(kept, twin)
    finally:
        twin.stop()


def _reply_of(api, route, body, options):
    """The two listen on different ports, so one name stands for both."""
    response = api.send(route, body, **options)
    content = response.data.replace(api.fake.url.removeprefix("http://").encode(), b"workspace")
    if content and response.headers.get("Content-Type") == "application/json":
        return Reply(response.status, json.loads(content))
    return Reply(response.status, content)

"""This module has the client through which a history calls its server."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from fake_databricks.core.json_objects import Json
from stores import probes


class HistoryCaller:
    """A caller first fills a store. After `copy_store`, it keeps each request and its answer as a probe.

    Until then, a call that does not end as its history expects is an error, so that a store holds what it claims to.
    """

    def __init__(self, environment: dict[str, str], state: Path, copy: Path) -> None:
        self.environment = environment
        self.warehouse_id = environment["DATABRICKS_WAREHOUSE_ID"]
        self.probes: list[Json] = []
        self.notes: Json = {}
        """A history puts here what the fixture's `about.json` should also say."""
        self._state = state
        self._copy = copy
        self._credential: str | None = f"Bearer {environment['DATABRICKS_TOKEN']}"
        self._varying_fields: Sequence[str] = ()
        self._expects_refusal = False

    def copy_store(self) -> None:
        """Copy the store. The server is idle, so the copy is what a kill would leave."""
        shutil.copytree(self._state, self._copy)

    def call(self, route: str, body: object = None, *, text: str | None = None) -> Any:
        """Send a route such as `POST 2.2/jobs/create`, and return the reply. A relative path is below `/api`."""
        method, path = route.split(" ", 1)
        if not path.startswith("/"):
            path = f"/api/{path}"
        probe: Json = {"method": method, "path": quote(path, safe="/%?&=+"), "credential": self._credential}
        if body is not None:
            probe["body"] = body
        if text is not None:
            probe["text"] = text
        if self._varying_fields:
            probe["varies"] = list(self._varying_fields)

        answer = probes.send(self.environment["DATABRICKS_HOST"], probe)
        if not self._copy.exists():
            if _is_refusal(answer) != self._expects_refusal:
                raise ValueError(f"{route} with {body} was not expected to give {answer}")
        elif answer.status != HTTPStatus.NOT_IMPLEMENTED:  # A later release may serve what this one does not.
            self.probes.append(probe | answer._asdict())
        return answer.reply

    def get(self, path: str, /, **query: object) -> Any:
        if query:
            path += f"?{urlencode(query)}"
        return self.call(f"GET {path}")

    def post(self, path: str, /, **body: object) -> Any:
        return self.call(f"POST {path}", body)

    def sql(self, statement: str, **options: object) -> Any:
        body = {"statement": statement, "warehouse_id": self.warehouse_id, "wait_timeout": "50s", **options}
        return self.call("POST 2.0/sql/statements", body)

    def sql_lines(self, statements: str) -> None:
        """Run each of the statements, which end in a semicolon at the end of a line."""
        for statement in statements.split(";\n"):
            if statement.strip():
                self.sql(" ".join(line.strip() for line in statement.strip().splitlines()))

    def advance(self, duration: str) -> None:
        self.post("/_fake/clock", advance=duration)

    @contextmanager
    def refused(self) -> Iterator[None]:
        """Expect each call of the block to be refused, to lose its reply, or to be a statement that fails."""
        self._expects_refusal = True
        yield
        self._expects_refusal = False

    @contextmanager
    def using(self, credential: str | None, scheme: str = "Bearer") -> Iterator[None]:
        """Make the block's calls with another credential, or with none."""
        usual = self._credential
        self._credential = f"{scheme} {credential}" if credential else None
        yield
        self._credential = usual

    @contextmanager
    def varying(self, *fields: str) -> Iterator[None]:
        """Leave the values of these fields out of the block's replies, since they follow real time."""
        self._varying_fields = fields
        yield
        self._varying_fields = ()


def _is_refusal(answer: probes.ProbeAnswer) -> bool:
    if answer.status == probes.DROPPED or answer.status >= HTTPStatus.BAD_REQUEST:
        return True
    return "statement_id" in answer.reply and answer.reply["status"]["state"] == "FAILED"

"""The built-in provider reaches the fake over HTTP, like any client, and reaches nothing else."""

import itertools
import re
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
from urllib3.exceptions import HTTPError

from fake_databricks.core.json_objects import Json
from fake_databricks.host.addresses import is_fake
from tofu_harness.provider.builtin.errors import ProviderError, from_reply
from tofu_harness.provider.choice import HOW_TO_GET_OFFICIAL

UC = "2.1/unity-catalog"
_RETRIED_CODES = ("RESOURCE_EXHAUSTED", "REQUEST_LIMIT_EXCEEDED")
_MAX_TRIES = 40
_GONE = re.compile(r"(Cluster|Job) \S+ does not exist")


class Client:
    def __init__(self, config: Json, environment: Mapping[str, str], folder: Path, stopping: threading.Event) -> None:
        def setting(name: str) -> str:
            return str(config.get(name) or environment.get(f"DATABRICKS_{name.upper()}", ""))

        self.folder = folder
        """Where tofu runs, and so where relative paths start."""
        self.url = "/".join(setting("host").split("/")[:3])
        if config.get("profile") or not is_fake(self.url):
            named = f"the profile '{config['profile']}'" if config.get("profile") else f"the host '{self.url}'"
            raise ProviderError(
                f"the built-in provider only talks to a running fake, and {named} is not one", HOW_TO_GET_OFFICIAL
            )
        self._stopping = stopping
        self._pool = urllib3.PoolManager(retries=False, timeout=65, maxsize=32)
        self._headers: dict[str, str] = {}
        self.workspace_id = self._send("GET", "/.well-known/databricks-config")["workspace_id"]
        if not (token := setting("token")):
            basic = urllib3.make_headers(basic_auth=f"{setting('client_id')}:{setting('client_secret')}")
            self._headers = {"Authorization": basic["authorization"]}
            form = {"grant_type": "client_credentials", "scope": "all-apis"}
            token = self._send("POST", "/oidc/v1/token", fields=form, encode_multipart=False)["access_token"]
        self._headers = {"Authorization": f"Bearer {token}"}

    def close(self) -> None:
        self._pool.clear()

    def call(self, method: str, path: str, body: Json | None = None, /, **query: object) -> Any:
        """Like the official provider, it leaves `/`, `?`, `#` and `%` in a name unescaped."""
        url = "/api/" + quote(path, safe="/?#%") + (f"?{urlencode(query)}" if query else "")
        return self._send(method, url, **({} if body is None else {"json": body}))

    def read(self, path: str, **query: object) -> Any:
        """For the services that say 400, not 404, of what is gone."""
        try:
            return self.call("GET", path, **query)
        except ProviderError as error:
            error.missing |= bool(_GONE.search(str(error)))
            raise

    def user_name(self) -> str:
        return str(self.call("GET", "2.0/preview/scim/v2/Me")["userName"])

    def upload(self, path: str, fields: Mapping[str, str | tuple[str, bytes]]) -> Any:
        return self._send("POST", f"/api/{path}", fields=fields)

    def _send(self, method: str, path: str, **payload: Any) -> Any:
        for attempt in itertools.count(1):
            try:
                response = self._pool.request(method, self.url + path, headers=self._headers, **payload)
            except HTTPError as error:
                failure = ProviderError(f"{method} {path}: {error}")
            else:
                reply = response.json()
                if response.status < 400:
                    return reply
                code = reply.get("error_code", "")
                failure = from_reply(response.status, code, reply.get("message") or reply.get("error_description", ""))
                if response.status not in (429, 503) and code not in _RETRIED_CODES:
                    break
            if attempt == _MAX_TRIES or self._stopping.wait(0.05 * attempt):
                break
        raise failure

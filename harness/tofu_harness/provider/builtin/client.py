"""This module makes the built-in provider's HTTP requests. It reaches a running fake, and nothing else."""

import copy
import logging
import re
import threading
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
from urllib3.exceptions import HTTPError

from fake_databricks.core.json_objects import Json
from fake_databricks.host.addresses import is_fake
from tofu_harness.provider.builtin.errors import ProviderError, error_from_reply
from tofu_harness.provider.choice import HOW_TO_GET_OFFICIAL

ACCOUNTS = "2.0/accounts"
UNITY_CATALOG = "2.1/unity-catalog"
_TIMEOUT_SECONDS = 65
_MAX_CONNECTIONS = 32
_MAX_ATTEMPTS = 40
_BACKOFF_STEP_SECONDS = 0.05
_RETRIED_STATUSES = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_RETRIED_CODES = ("RESOURCE_EXHAUSTED", "REQUEST_LIMIT_EXCEEDED")
_DOES_NOT_EXIST = re.compile(r"(Cluster|Job) \S+ does not exist")
_NEEDS_A_WORKSPACE = (
    "managing workspace-level resources requires a workspace_id, but none was found in the resource's provider_config "
    "block or the provider's workspace_id attribute"
)

logger = logging.getLogger(__name__)


class _TemporaryError(ProviderError):
    """The same request may succeed later."""


class Client:
    """A client sends the requests of one provider block. It signs in when it is made."""

    def __init__(self, config: Json, environment: Mapping[str, str], folder: Path, stopping: threading.Event) -> None:
        """`config` is the provider block. Setting `stopping` ends any wait between two attempts."""

        def setting(name: str) -> str:
            return str(config.get(name) or environment.get(f"DATABRICKS_{name.upper()}", ""))

        self.folder = folder
        """The folder where tofu runs, and so where relative paths start."""
        self.url = _without_path(setting("host"))
        if config.get("profile"):
            raise _not_a_fake(f"the profile '{config['profile']}'")
        if not is_fake(self.url):
            raise _not_a_fake(f"the host '{self.url}'")

        self._stopping = stopping
        self._pool = urllib3.PoolManager(retries=False, timeout=_TIMEOUT_SECONDS, maxsize=_MAX_CONNECTIONS)
        metadata = self._send("GET", "/.well-known/databricks-config", headers={})
        self.is_account = metadata.get("host_type") == "account"
        self.account_id = setting("account_id") or str(metadata.get("account_id", ""))
        self._own_workspace_id = str(metadata.get("workspace_id", ""))
        self.workspace_id = str(config.get("workspace_id") or self._own_workspace_id)
        """This is the workspace that its calls are for. On the account, there may be none."""
        if self._is_for_another_workspace:
            raise ProviderError(
                f"workspace_id mismatch: the provider is configured with workspace_id {self.workspace_id} "
                f"but the host resolves to workspace {self._own_workspace_id}"
            )
        token = setting("token") or self._fetch_token(setting("client_id"), setting("client_secret"))
        self._headers = {"Authorization": f"Bearer {token}"}

    def close(self) -> None:
        self._pool.clear()

    def for_workspace(self, workspace_id: str | None) -> "Client":
        """Return the client for a resource that names its own workspace. It shares this one's connections."""
        if workspace_id in (None, self.workspace_id):
            return self
        client = copy.copy(self)
        client.workspace_id = str(workspace_id)
        return client

    @property
    def _is_for_another_workspace(self) -> bool:
        return not self.is_account and self.workspace_id != self._own_workspace_id

    def _headers_for(self, path: str) -> dict[str, str]:
        """The account's host passes a workspace's call on if a header names the workspace."""
        if self._is_for_another_workspace:
            raise ProviderError(
                f"failed to validate workspace_id: workspace_id mismatch: provider is configured for workspace "
                f"{self._own_workspace_id} but got {self.workspace_id} in provider_config"
            )
        if not self.is_account or path.startswith(ACCOUNTS):
            return self._headers
        if not self.workspace_id:
            raise ProviderError(_NEEDS_A_WORKSPACE)
        return self._headers | {"X-Databricks-Workspace-Id": self.workspace_id}

    def call(self, method: str, path: str, body: Json | None = None, /, **query: object) -> Any:
        """Send a request to a path below `/api/`, and return the reply's JSON."""
        # The official provider also leaves these four characters unescaped in a name.
        target = "/api/" + quote(path, safe="/?#%")
        if query:
            target += f"?{urlencode(query)}"
        return self._send(method, target, headers=self._headers_for(path), json=body)

    def get_cluster_or_job(self, path: str, **query: object) -> Any:
        """Send a GET that may be about a cluster or a job. When one is gone, its service answers 400 and not 404."""
        try:
            return self.call("GET", path, **query)
        except ProviderError as error:
            if _DOES_NOT_EXIST.search(str(error)):
                error.is_missing = True
            raise

    def user_name(self) -> str:
        """Ask the workspace who is calling."""
        return str(self.call("GET", "2.0/preview/scim/v2/Me")["userName"])

    def upload(self, path: str, fields: Mapping[str, str | tuple[str, bytes]]) -> None:
        """Post a multipart form. A field that holds a file is its name and its content."""
        self._send("POST", f"/api/{path}", headers=self._headers_for(path), fields=fields)

    def _fetch_token(self, client_id: str, client_secret: str) -> str:
        basic_auth = urllib3.make_headers(basic_auth=f"{client_id}:{client_secret}")
        reply = self._send(
            "POST",
            f"/oidc/accounts/{self.account_id}/v1/token" if self.is_account else "/oidc/v1/token",
            headers={"Authorization": basic_auth["authorization"]},
            fields={"grant_type": "client_credentials", "scope": "all-apis"},
            encode_multipart=False,
        )
        return str(reply["access_token"])

    def _send(self, method: str, target: str, **options: Any) -> Any:
        """Send a request, and send it again while it fails for a temporary reason. `options` are urllib3's."""
        for attempt in range(1, _MAX_ATTEMPTS):
            try:
                return self._send_once(method, target, **options)
            except _TemporaryError:
                if self._stopping.wait(_BACKOFF_STEP_SECONDS * attempt):
                    raise
                logger.info("Sending %s %s again, after attempt %d failed", method, target.partition("?")[0], attempt)
        return self._send_once(method, target, **options)

    def _send_once(self, method: str, target: str, **options: Any) -> Any:
        try:
            response = self._pool.request(method, self.url + target, **options)
        except HTTPError as error:
            raise _TemporaryError(f"{method} {target}: {error}") from None
        reply = response.json()
        if response.status < HTTPStatus.BAD_REQUEST:
            return reply

        code = reply.get("error_code", "")
        message = reply.get("message") or reply.get("error_description", "")
        failure = error_from_reply(response.status, code, message)
        if response.status in _RETRIED_STATUSES or code in _RETRIED_CODES:
            raise _TemporaryError(message, is_missing=failure.is_missing)
        raise failure


def _without_path(url: str) -> str:
    """Return the `scheme://host:port` that a URL starts with."""
    return "/".join(url.split("/")[:3])


def _not_a_fake(subject: str) -> ProviderError:
    return ProviderError(
        f"the built-in provider only talks to a running fake, and {subject} is not one", HOW_TO_GET_OFFICIAL
    )

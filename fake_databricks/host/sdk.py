"""This module makes a `databricks-sdk` client that takes no setting and no proxy from the user's environment.

Only an OAuth sign-in still uses a proxy, since the SDK makes those requests apart from the client's own.

Importing it takes a second. The SDK has no public switch for ignoring the environment, so a few of its private names
are used here. `tests/clients` runs this on the oldest SDK that we allow, on dbt's, and on a recent one.
"""

import inspect
import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from databricks.sdk import AccountClient, WorkspaceClient
from databricks.sdk.config import Config
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies, select_proxy

Client = TypeVar("Client", bound=WorkspaceClient | AccountClient)

RETRY_TIMEOUT_SECONDS = 30
_KEPT_CONNECTIONS = 64
_SDK_TAKES_AN_ADAPTER = "http_adapter" in inspect.signature(Config).parameters


class _ExplicitConfig(Config):
    """An explicit config holds only the settings that it was given."""

    def _load_from_env(self) -> None:
        """Does nothing. The SDK would take a profile, a second credential or a workspace id from the environment."""

    def _resolve_host_metadata(self) -> None:
        """Skips this optional first request if an older SDK would send it to a proxy, and retry for five minutes."""
        if _SDK_TAKES_AN_ADAPTER or not _has_proxy(self.host):
            super()._resolve_host_metadata()

    @classmethod
    def attributes(cls) -> Any:
        """Lists the base class's settings. The SDK looks for them in the class itself, and not in its bases."""
        return Config.attributes()


class _DirectAdapter(HTTPAdapter):
    """A direct adapter connects to the host itself, whatever proxy the environment names."""

    def send(self, request: PreparedRequest, *arguments: Any, **options: Any) -> Response:
        options["proxies"] = {}
        return super().send(request, *arguments, **options)


def _has_proxy(url: str | None) -> bool:
    if not url:
        return False
    return bool(select_proxy(url, get_environ_proxies(url)))


def client_for(options: dict[str, Any]) -> WorkspaceClient:
    """Makes a client from `options` alone, which are arguments of the SDK's `Config`."""
    return _new_client(WorkspaceClient, options)


class _LoopbackAccountClient(AccountClient):
    """The SDK would build a workspace's host from its deployment name and a real domain, and so leave the fake."""

    def __init__(self, config: Config, client_of_workspace: Callable[[int], WorkspaceClient]) -> None:
        super().__init__(config=config)
        self._client_of_workspace = client_of_workspace

    def get_workspace_client(self, workspace: Any) -> WorkspaceClient:
        return self._client_of_workspace(workspace.workspace_id)


def account_client_for(options: dict[str, Any], client_of_workspace: Callable[[int], WorkspaceClient]) -> AccountClient:
    return _new_client(partial(_LoopbackAccountClient, client_of_workspace=client_of_workspace), options)


def _new_client(client_class: Callable[..., Client], options: dict[str, Any]) -> Client:
    options = {"config_file": os.devnull, "retry_timeout_seconds": RETRY_TIMEOUT_SECONDS, **options}
    adapter = _DirectAdapter(pool_maxsize=_KEPT_CONNECTIONS)
    if _SDK_TAKES_AN_ADAPTER:
        return client_class(config=_ExplicitConfig(http_adapter=adapter, **options))

    # An older SDK offers no public way to its session.
    client = client_class(config=_ExplicitConfig(**options))
    session = client.api_client._api_client._session
    session.mount("http://", adapter)
    session.mount("https://", adapter)
    return client

"""A `databricks-sdk` client that takes nothing from the user's environment. Importing this takes a second."""

import os
from typing import Any

from databricks.sdk import WorkspaceClient
from databricks.sdk.config import Config
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter


class _ExplicitConfig(Config):
    def _load_from_env(self) -> None:
        """The SDK would fill in a profile, a second credential or a workspace id from there."""

    @classmethod
    def attributes(cls) -> Any:
        """The SDK looks for its settings in the class itself, not in its bases."""
        return Config.attributes()


class _NoProxy(HTTPAdapter):
    def send(self, request: PreparedRequest, *arguments: Any, **options: Any) -> Response:
        options["proxies"] = {}
        return super().send(request, *arguments, **options)


def client_for(options: dict[str, Any]) -> WorkspaceClient:
    options = {"config_file": os.devnull, "retry_timeout_seconds": 30, **options}
    return WorkspaceClient(config=_ExplicitConfig(http_adapter=_NoProxy(pool_maxsize=64), **options))

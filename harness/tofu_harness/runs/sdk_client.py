"""The SDK's client as a wait needs it."""

import time
from collections.abc import Mapping
from typing import Any

from databricks.sdk import WorkspaceClient
from databricks.sdk.clock import Clock
from databricks.sdk.config import Config
from databricks.sdk.errors.base import DatabricksError

from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import without_empty
from fake_databricks.host.sdk import client_for

HTTP_TIMEOUT_SECONDS = 30
CALL_FAILED = (DatabricksError, OSError, ValueError)
"""The service's refusals, a broken connection, and a credential that cannot be renewed."""


class _NoRetries(Clock):
    """The SDK would retry for five minutes, deaf to the cap and to signals. It has no switch for that."""

    def time(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        raise  # The SDK sleeps only while it handles the error that it wants to retry.


def _options() -> dict[str, Any]:
    return {"clock": _NoRetries(), "http_timeout_seconds": HTTP_TIMEOUT_SECONDS, "retry_timeout_seconds": 30}


def client_for_fake(environment: Mapping[str, str]) -> WorkspaceClient:
    names = ("host", "auth_type", "token", "client_id", "client_secret")
    return client_for(
        without_empty(**{name: environment.get(f"DATABRICKS_{name.upper()}") for name in names}) | _options()
    )


def client_for_real() -> WorkspaceClient:
    try:
        return WorkspaceClient(config=Config(**_options()))
    except ValueError as error:
        raise SetupError(f"databricks-sdk cannot sign in: {error}") from None

"""This module makes the SDK clients that start and watch runs. They leave every retry to the caller."""

import time
from collections.abc import Mapping
from typing import Any

from databricks.sdk import WorkspaceClient
from databricks.sdk.clock import Clock
from databricks.sdk.config import Config
from databricks.sdk.errors.base import DatabricksError

from fake_databricks.core.errors import SetupError
from fake_databricks.host.sdk import RETRY_TIMEOUT_SECONDS, client_for

HTTP_TIMEOUT_SECONDS = 30
CALL_FAILED = (DatabricksError, OSError, ValueError)
"""A call raises these for a refusal by the service, a broken connection, and a credential that cannot be renewed."""
_SIGN_IN_VARIABLES = {
    "host": "DATABRICKS_HOST",
    "auth_type": "DATABRICKS_AUTH_TYPE",
    "token": "DATABRICKS_TOKEN",
    "client_id": "DATABRICKS_CLIENT_ID",
    "client_secret": "DATABRICKS_CLIENT_SECRET",
}


class _NoRetryClock(Clock):
    """This clock turns the SDK's retries off, for which the SDK has no switch.

    Its retries would go on for minutes, and notice neither a signal nor the build's time limit.
    """

    def time(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        # The SDK sleeps only while it handles the error that it wants to retry, so this raises that error again.
        raise


def _no_retry_options() -> dict[str, Any]:
    return {
        "clock": _NoRetryClock(),
        "http_timeout_seconds": HTTP_TIMEOUT_SECONDS,
        "retry_timeout_seconds": RETRY_TIMEOUT_SECONDS,
    }


def client_for_fake(environment: Mapping[str, str]) -> WorkspaceClient:
    """Makes a client for the fake that `environment` names. It reads nothing from this process's own environment."""
    options = _no_retry_options()
    for option, variable in _SIGN_IN_VARIABLES.items():
        if variable in environment:
            options[option] = environment[variable]
    return client_for(options)


def client_for_real() -> WorkspaceClient:
    """Makes a client that signs in as the SDK usually does, from the environment and the user's profiles."""
    try:
        return WorkspaceClient(config=Config(**_no_retry_options()))
    except ValueError as error:
        raise SetupError(f"databricks-sdk cannot sign in: {error}") from None

"""The SDK's client as a wait needs it."""

import time

from databricks.sdk.clock import Clock
from databricks.sdk.errors.base import DatabricksError

HTTP_TIMEOUT_SECONDS = 30
CALL_FAILED = (DatabricksError, OSError, ValueError)
"""The service's refusals, a broken connection, and a credential that cannot be renewed."""


class _NoRetries(Clock):
    """The SDK would retry for five minutes, deaf to the cap and to signals. It has no switch for that."""

    def time(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        raise  # The SDK sleeps only while it handles the error that it wants to retry.


def client_options() -> dict[str, object]:
    return {"clock": _NoRetries(), "http_timeout_seconds": HTTP_TIMEOUT_SECONDS}

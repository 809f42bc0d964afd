"""A `databricks-sdk` client that takes nothing from the user's environment. Importing this takes a second."""

import os
from typing import Any

from databricks.sdk import WorkspaceClient
from databricks.sdk.config import Config


class _ExplicitConfig(Config):
    def _load_from_env(self) -> None:
        """The SDK would fill in a profile, a second credential or a workspace id from there."""

    @classmethod
    def attributes(cls) -> Any:
        return Config.attributes()


def client_for(options: dict[str, Any]) -> WorkspaceClient:
    # The SDK has no option to ignore a proxy, but `requests` reads this.
    for name in ("no_proxy", "NO_PROXY"):
        if any(key.lower() in ("http_proxy", "all_proxy") for key in os.environ) and "127.0.0.1" not in os.environ.get(
            name, ""
        ):
            os.environ[name] = ",".join(filter(None, (os.environ.get(name), "127.0.0.1")))
    return WorkspaceClient(
        config=_ExplicitConfig(**{"config_file": os.devnull, "retry_timeout_seconds": 30, **options})
    )

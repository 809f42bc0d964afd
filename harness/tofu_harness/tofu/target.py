"""The workspace that a module is run against."""

import socket
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from fake_databricks import FakeDatabricks


class Target(NamedTuple):
    url: str
    environment: Mapping[str, str]
    """What the provider needs to reach it."""
    fake: FakeDatabricks | None = None
    """Set when it runs in this process."""

    @classmethod
    def of(cls, workspace: "FakeDatabricks | Target") -> "Target":
        return workspace if isinstance(workspace, Target) else cls(workspace.url, workspace.env, workspace)

    @property
    def warehouse_id(self) -> str | None:
        return self.environment.get("DATABRICKS_WAREHOUSE_ID")

    def has_died(self) -> bool:
        """The official provider would retry a refused connection for ever."""
        address = urlsplit(self.url)
        try:
            socket.create_connection((address.hostname, address.port), timeout=5).close()
        except ConnectionError:
            return True
        except TimeoutError:
            pass
        return False

    def explanations(self, since: int) -> list[str]:
        """What the fake knows, and the provider does not say, about the calls after the first `since`."""
        hints = []
        for call in list(self.fake.journal)[since:] if self.fake else ():
            if call.error and call.status == 200:
                hints.append(f"The warehouse said: {call.error}")
            elif call.error and call.error.startswith("Could not find principal"):
                hints.append(
                    "A principal must be listed in the workspace file, under groups, users or service_principals."
                )
        return list(dict.fromkeys(hints))

"""The workspace that a module is run against."""

import socket
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from urllib3.util import parse_url

from fake_databricks import FakeDatabricks, SetupError
from fake_databricks.host.addresses import is_fake, is_loopback
from fake_databricks.host.environment import CLIENT_SETTINGS

if TYPE_CHECKING:
    from databricks.sdk import WorkspaceClient

_FOR_A_FAKE = [f"DATABRICKS_{name}" for name in ("TOKEN", "CLIENT_ID", "CLIENT_SECRET", "AUTH_TYPE", "WAREHOUSE_ID")]


class Target(NamedTuple):
    url: str
    environment: Mapping[str, str]
    """What the provider needs to reach it."""
    fake: FakeDatabricks | None = None
    """Set when it runs in this process."""
    real: bool = False

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Target":
        if not (host := environment.get("DATABRICKS_HOST", "").strip()):
            raise SetupError("DATABRICKS_HOST is not set: it names the workspace, a fake or a real one")
        url = "/".join((host if "://" in host else f"https://{host}").split("?")[0].split("/")[:3]).lower()
        if not is_fake(url):
            if is_loopback(url) and cls(url, {}).has_died():
                raise SetupError(f"nothing answers at {url}, which DATABRICKS_HOST names")
            # Credentials may come from anywhere. Tofu's own settings could move our state or swap our provider.
            passed = {k: v for k, v in environment.items() if not k.startswith("TF_") or k.startswith("TF_VAR_")}
            return cls(url, passed, real=True)
        passed = {k: v for k, v in environment.items() if k in _FOR_A_FAKE or k.startswith("TF_VAR_")}
        if not passed.keys() & {"DATABRICKS_TOKEN", "DATABRICKS_CLIENT_SECRET"}:
            raise SetupError("the fake needs a credential: set DATABRICKS_TOKEN")
        passed.setdefault("DATABRICKS_AUTH_TYPE", "pat" if "DATABRICKS_TOKEN" in passed else "oauth-m2m")
        return cls(url, passed | {"DATABRICKS_HOST": url} | CLIENT_SETTINGS)

    @classmethod
    def of(cls, workspace: "FakeDatabricks | Target") -> "Target":
        return workspace if isinstance(workspace, Target) else cls(workspace.url, workspace.env, workspace)

    @property
    def warehouse_id(self) -> str | None:
        return self.environment.get("DATABRICKS_WAREHOUSE_ID")

    def client(self) -> "WorkspaceClient":
        """An SDK client that leaves retrying to its caller. Importing the SDK takes a second."""
        from tofu_harness.runs.sdk_client import client_for_fake, client_for_real

        return client_for_real() if self.real else client_for_fake(self.environment)

    def has_died(self) -> bool:
        """The official provider would retry a refused connection for ever."""
        address = parse_url(self.url)
        try:
            if not self.real:
                port = address.port or (443 if address.scheme == "https" else 80)
                socket.create_connection((address.host, port), timeout=5).close()
        except ConnectionError:
            return True
        except TimeoutError:
            pass
        return False

    def explanations(self, since: int) -> list[str]:
        """What the fake knows, and the provider does not say, about the calls after the first `since`."""
        hints = []
        for call in self.fake.journal.since(since) if self.fake else ():
            if call.error and call.status == 200:
                hints.append(f"The warehouse said: {call.error}")
            elif call.error and call.error.startswith("Could not find principal"):
                hints.append(
                    "A principal must be listed in the workspace file, under groups, users or service_principals."
                )
        return list(dict.fromkeys(hints))

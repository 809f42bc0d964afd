"""This module describes the workspace that a module is run against."""

import socket
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from urllib3.util import parse_url

from fake_databricks import FakeDatabricks, SetupError
from fake_databricks.host.addresses import is_fake, is_loopback
from fake_databricks.host.environment import CLIENT_SETTINGS
from tofu_harness.driver.wrong_host import unknown_principal_hint
from tofu_harness.provider.routing.fake_hosts import FakeHosts, HostsInAnotherProcess, HostsInThisProcess

if TYPE_CHECKING:
    from databricks.sdk import WorkspaceClient

_DEFAULT_PORTS = {"http": 80, "https": 443}
_CONNECT_SECONDS = 5
_OAUTH_CREDENTIAL = ("DATABRICKS_CLIENT_ID", "DATABRICKS_CLIENT_SECRET")
_FOR_A_FAKE = [f"DATABRICKS_{name}" for name in ("TOKEN", "CLIENT_ID", "CLIENT_SECRET", "AUTH_TYPE", "WAREHOUSE_ID")]


class Target(NamedTuple):
    """A target is a fake in this process, a fake in another, or a real workspace."""

    url: str
    environment: Mapping[str, str]
    """The provider needs these variables to reach it."""
    fake: FakeDatabricks | None = None
    """This is set when the fake runs in this process."""
    real: bool = False
    """Whether this is a real workspace, and not a fake."""

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Target":
        """Reads `DATABRICKS_HOST`, and asks a loopback host whether it is a fake."""
        host = environment.get("DATABRICKS_HOST", "").strip()
        if not host:
            raise SetupError("DATABRICKS_HOST is not set: it names the workspace, a fake or a real one")
        url = _base_url(host)
        if is_fake(url):
            return cls(url, _environment_for_fake(url, environment))
        if is_loopback(url) and _refuses_connections(url):
            raise SetupError(f"nothing answers at {url}, which DATABRICKS_HOST names")
        return cls(url, _environment_for_real(environment), real=True)

    @classmethod
    def of(cls, workspace: "FakeDatabricks | Target") -> "Target":
        """Returns the target for a fake in this process. A target is returned as it is."""
        if isinstance(workspace, Target):
            return workspace
        return cls(workspace.url, workspace.env, workspace)

    @property
    def warehouse_id(self) -> str | None:
        """This SQL warehouse is given to a module that declares the variable `warehouse_id`."""
        return self.environment.get("DATABRICKS_WAREHOUSE_ID")

    @property
    def may_be_azure(self) -> bool:
        """This is false only for a fake in this process whose workspace file names another cloud."""
        if not self.fake:
            return True
        settings = self.fake.account.settings
        return settings.cloud == "azure" or "cloud" not in settings.stated_keys

    def hosts(self) -> FakeHosts:
        """Returns the way to a fake's account and its other workspaces."""
        return HostsInThisProcess(self.fake) if self.fake else HostsInAnotherProcess(self.url, self.environment)

    def at(self, url: str) -> "Target":
        """Returns the target for another host of the same fake, which takes the same credential."""
        return self._replace(url=url, environment={**self.environment, "DATABRICKS_HOST": url})

    def signed_in_with(self, token: str) -> "Target":
        """Returns the same target, with a personal access token in place of its credential."""
        kept = {name: value for name, value in self.environment.items() if name not in _OAUTH_CREDENTIAL}
        return self._replace(environment=kept | {"DATABRICKS_AUTH_TYPE": "pat", "DATABRICKS_TOKEN": token})

    def client(self) -> "WorkspaceClient":
        """Returns an SDK client that leaves retrying to its caller. The import is late, as it takes a second."""
        from tofu_harness.runs.sdk_client import client_for_fake, client_for_real

        return client_for_real() if self.real else client_for_fake(self.environment)

    def has_died(self) -> bool:
        """Whether a fake has stopped. The official provider would retry a refused connection for ever."""
        return not self.real and _refuses_connections(self.url)

    def explanations(self, since: int) -> list[str]:
        """Returns what the fake knows, and the provider does not say, about the calls after the first `since`."""
        if not self.fake:
            return []
        hints = []
        for call in self.fake.journal.since(since):
            if call.error and call.status == 200:
                hints.append(f"The warehouse said: {call.error}")
            elif call.error and call.error.startswith("Could not find principal"):
                hints.append(unknown_principal_hint(call.error, self.fake.journal))
        return list(dict.fromkeys(hints))


def _base_url(host: str) -> str:
    """The host may have been pasted from a browser, with a path or a query, or be written without a scheme."""
    if "://" not in host:
        host = f"https://{host}"
    scheme, _, rest = host.partition("://")
    authority = rest.partition("?")[0].partition("/")[0]
    return f"{scheme}://{authority}".lower()


def _environment_for_fake(url: str, environment: Mapping[str, str]) -> dict[str, str]:
    passed = {name: value for name, value in environment.items() if name in _FOR_A_FAKE or name.startswith("TF_VAR_")}
    if "DATABRICKS_TOKEN" in passed:
        passed.setdefault("DATABRICKS_AUTH_TYPE", "pat")
    elif "DATABRICKS_CLIENT_SECRET" in passed:
        passed.setdefault("DATABRICKS_AUTH_TYPE", "oauth-m2m")
    else:
        raise SetupError("the fake needs a credential: set DATABRICKS_TOKEN")
    return passed | {"DATABRICKS_HOST": url} | CLIENT_SETTINGS


def _environment_for_real(environment: Mapping[str, str]) -> dict[str, str]:
    """Credentials may come from any variable. Tofu's own settings could move our state or swap our provider."""
    return {
        name: value for name, value in environment.items() if not name.startswith("TF_") or name.startswith("TF_VAR_")
    }


def _refuses_connections(url: str) -> bool:
    address = parse_url(url)
    port = address.port or _DEFAULT_PORTS.get(address.scheme or "", 80)
    try:
        socket.create_connection((address.host, port), timeout=_CONNECT_SECONDS).close()
    except ConnectionError:
        return True
    except TimeoutError:
        pass
    return False

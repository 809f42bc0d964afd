"""Makes a fake for a command, and tells one from a real workspace without calling a host that is not loopback."""

from pathlib import Path

import urllib3
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

from fake_databricks import FakeDatabricks, tls
from fake_databricks.builds import dbt_environment


def fake_for(workspace: Path | None, execute: bool) -> FakeDatabricks:
    fake = FakeDatabricks(workspace, execute=execute)
    if fake.workspace.settings.runs_code and tls.is_available():
        dbt_environment.install()
    return fake


def is_loopback(url: str) -> bool:
    try:
        return parse_url(url).host in ("127.0.0.1", "localhost")
    except HTTPError:
        return False


def is_fake(url: str) -> bool:
    if not is_loopback(url) or not url.startswith("http://"):
        return False
    try:
        with urllib3.PoolManager(retries=False, timeout=10) as pool:
            return bool(pool.request("GET", f"{url}/_fake/health").json().get("service") == "fake-databricks")
    except (HTTPError, ValueError, AttributeError):
        return False

"""These functions tell a fake from a real workspace, and never call a host that is not loopback."""

import urllib3
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

_TIMEOUT_SECONDS = 10


def is_loopback(url: str) -> bool:
    try:
        return parse_url(url).host in ("127.0.0.1", "localhost")
    except HTTPError:
        return False


def is_fake(url: str) -> bool:
    """Says whether a fake answers at this URL."""
    if not is_loopback(url) or not url.startswith("http://"):
        return False
    try:
        with urllib3.PoolManager(retries=False, timeout=_TIMEOUT_SECONDS) as pool:
            health = pool.request("GET", f"{url}/_fake/health").json()
    except (HTTPError, ValueError):
        return False
    return isinstance(health, dict) and health.get("service") == "fake-databricks"

"""These functions tell a fake from a real workspace, and never call a host that is not loopback."""

import urllib3
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url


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

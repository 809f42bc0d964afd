"""This module tells the requests of a browser from a client's calls, so that looking around cannot fail a test."""

import re

from fake_databricks.api.http.exchange import Exchange

STRAY_PATH = "/not-found"
"""The page at this path also answers each stray request."""

_ASKED_FOR_UNBIDDEN = re.compile(
    r"/(favicon\.\w+|apple-touch-icon[\w-]*\.png|robots\.txt|browserconfig\.xml|\.well-known/appspecific/.*)"
)


def is_stray(exchange: Exchange) -> bool:
    """Says whether a request that has no route comes from a browser. Any other is a call that is not served."""
    if exchange.method not in ("GET", "HEAD") or exchange.path.startswith("/api/"):
        return False
    # Only a browser says what a reply is for. It says `empty` for a script's call.
    is_for_display = exchange.environ.get("HTTP_SEC_FETCH_DEST", "empty") != "empty"
    return is_for_display or _ASKED_FOR_UNBIDDEN.fullmatch(exchange.path) is not None

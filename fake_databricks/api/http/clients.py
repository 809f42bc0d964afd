"""This module knows what a client needs from us because of who it is."""

from flask import request


def is_official_provider() -> bool:
    return request.headers.get("User-Agent", "").startswith("databricks-tf-provider/")


def checks_expiry_itself() -> bool:
    """The official provider drops a credential whose expiry is before the real time, which our clock is far behind."""
    return is_official_provider()

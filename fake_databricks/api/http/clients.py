"""This module knows what a client needs from us because of who it is."""

from flask import request


def is_official_provider() -> bool:
    """A program that embeds the provider has its own name first, but the provider still adds Terraform's version."""
    user_agent = request.headers.get("User-Agent", "")
    return user_agent.startswith("databricks-tf-provider/") or " terraform/" in user_agent


def checks_expiry_itself() -> bool:
    """The official provider drops a credential whose expiry is before the real time, which our clock is far behind."""
    return is_official_provider()

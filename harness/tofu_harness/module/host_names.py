"""This module gives one name to a host, however a provider block writes it, and says what that name shows."""

import re
from typing import Literal

_SCHEMES = re.compile(r"^(?:[a-z]+://)+")
_AFTER_THE_AUTHORITY = re.compile(r"[/?#].*", re.DOTALL)
_ACCOUNT_PREFIXES = ("accounts.", "accounts-dod.")
_CLOUDS_BY_DOMAIN: dict[str, Literal["azure", "gcp"]] = {".azuredatabricks.net": "azure", ".gcp.databricks.com": "gcp"}


def host_name(host: str) -> str:
    """Returns `dev.example.com` for `https://Dev.example.com:443/?o=1`. A user's name and password are left out."""
    authority = _AFTER_THE_AUTHORITY.sub("", _SCHEMES.sub("", host.strip().lower()))
    name = authority.rpartition("@")[2].removesuffix(":443").removesuffix(".")
    return re.sub(r"^localhost(?=:|$)", "127.0.0.1", name)


def is_account_host(name: str) -> bool:
    return name.startswith(_ACCOUNT_PREFIXES)


HOSTS_BY_WORKSPACE_ID = {
    "aws": "dbc-{workspace_id}-99.cloud.databricks.com",
    "azure": "adb-{workspace_id}.99.azuredatabricks.net",
    "gcp": "{workspace_id}.99.gcp.databricks.com",
}
"""These name one of the fake's workspaces in each cloud's way. No real host has that second number."""


def hosts_of(workspace_id: object) -> dict[str, str]:
    return {cloud: host.format(workspace_id=workspace_id) for cloud, host in HOSTS_BY_WORKSPACE_ID.items()}


def cloud_of(name: str) -> Literal["azure", "gcp"] | None:
    """Returns the cloud that a host's domain names. A host on AWS has no domain of its own."""
    for domain, cloud in _CLOUDS_BY_DOMAIN.items():
        if name.endswith(domain):
            return cloud
    return None

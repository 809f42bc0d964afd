"""The environment of a client that must talk to a fake and to nothing else."""

from collections.abc import Mapping

_FOREIGN_PREFIXES = ("DATABRICKS_", "ARM_")
_FOREIGN_NAMES = ("GOOGLE_CREDENTIALS", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


def without_credentials(environment: Mapping[str, str]) -> dict[str, str]:
    """Drops all that the Databricks SDKs would read to find another workspace, or a proxy."""
    return {
        name: value
        for name, value in environment.items()
        if not name.upper().startswith(_FOREIGN_PREFIXES) and name.upper() not in _FOREIGN_NAMES
    }

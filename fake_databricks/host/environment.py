"""This module shapes the environment of a client that must talk to a fake and to nothing else."""

import os
from collections.abc import Mapping

# The provider would otherwise hold itself to 15 requests a second, and read the user's profiles.
CLIENT_SETTINGS = {"DATABRICKS_RATE_LIMIT": "100000", "DATABRICKS_CONFIG_FILE": os.devnull}

SET_FOR_A_GIT_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
"""These describe the commit that is being made. A `git clone` that inherits them overwrites the user's index."""

_FOREIGN_PREFIXES = ("DATABRICKS_", "ARM_")
_FOREIGN_NAMES = ("GOOGLE_CREDENTIALS", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


def without_credentials(environment: Mapping[str, str]) -> dict[str, str]:
    """Drops all that the Databricks SDKs would read to find another workspace, or a proxy."""
    return {
        name: value
        for name, value in environment.items()
        if not name.upper().startswith(_FOREIGN_PREFIXES) and name.upper() not in _FOREIGN_NAMES
    }

"""This module recognises a race that many modules have, so that its outcome is not left to chance.

A `databricks_metastore_data_access` that goes through a workspace needs that workspace's assignment to its metastore.
If it does not depend on it, either may come first. A user whose command fails on that runs it again, and so do we. The
missing dependency is a finding however the race went.
"""

import re

from fake_databricks.core.json_objects import Json
from tofu_harness.tofu import events

_LOST_RACE = re.compile("Storage Credential .* does not exist|No metastore assigned|this metastore's root credential")


def explains_failure(reported: list[Json]) -> bool:
    """Whether nothing else has failed, and the same command has made or removed an assignment."""
    errors = events.errors_in(reported)
    are_lost_races = all(
        "metastore data access" in each["summary"] and _LOST_RACE.search(each["summary"]) for each in errors
    )
    completed = [event["hook"]["resource"] for event in reported if event.get("type") == "apply_complete"]
    return (
        bool(errors)
        and are_lost_races
        and any(each["resource_type"] == "databricks_metastore_assignment" for each in completed)
    )

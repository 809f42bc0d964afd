"""This module recognises a race inside the Databricks provider, which fails a valid module by chance.

When an upload fails, the provider makes the parent folder and tries again, but only if that folder is still missing.
If a second upload has made the folder meanwhile, the provider reports the first failure instead.
"""

import re

from fake_databricks.core.json_objects import Json
from tofu_harness.tofu import events
from tofu_harness.tofu.plan import Change, Plan

_RACING_TYPES = ("databricks_notebook", "databricks_workspace_file")
_MISSING_FOLDER = re.compile(r"The parent folder \((.*)\) does not exist")


def folders_raced_for(plan: Plan, apply_events: list[Json]) -> list[str]:
    """Returns nothing unless the race explains every error of the apply."""
    folders = set()
    for error in events.errors_in(apply_events):
        change = plan.resources.get(error.get("address", ""))
        missing = _MISSING_FOLDER.search(error["summary"])
        if not change or change.type not in _RACING_TYPES or not missing:
            return []
        folders.add(missing[1])
    return sorted(folders)


def changes_beyond(first: Plan, apply_events: list[Json], second: Plan) -> list[Change]:
    """Returns the changes in the second plan that are not just what the first apply left undone.

    Applying those hides that the module plans a change straight after its apply.
    """
    hooks = [event["hook"] for event in apply_events if event.get("type") == "apply_complete"]
    written = {hook["resource"]["addr"] for hook in hooks if hook["action"] != "delete"}
    planned = {change.address for change in first.changes}
    beyond = []
    for change in second.changes:
        # A resource that is created before it is destroyed may still have its old object to delete.
        is_written_again = change.address in written and change.action != "delete"
        if is_written_again or change.address not in planned:
            beyond.append(change)
    return beyond


def warning_for(folders: list[str]) -> str:
    return (
        f"the provider raced itself to make {' and '.join(folders)}, so the apply was run once more. "
        "This can fail a real deployment too. To cure it, add a databricks_directory for each such folder and "
        "make its notebooks and files depend on it, or pass --parallelism 1"
    )

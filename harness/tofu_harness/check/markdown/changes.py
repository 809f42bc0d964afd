"""This module writes one change of a plan as a list's item, with its values before and after."""

import json
from collections.abc import Iterator

from fake_databricks.core.json_objects import Json
from tofu_harness.check.markdown.fitting import Item
from tofu_harness.check.markdown.text import block, code
from tofu_harness.tofu.differences import SENSITIVE, UNKNOWN

VERBS = {
    "delete": "Destroy",
    "replace": "Replace",
    "update": "Update",
    "forget": "Forget",
    "no-op": "Keep",
    "create": "Create",
}
"""A reviewer needs to see the first ones most."""
_SHOWN_BEFORE_A_DIFFERENCE = 100
_NOTHING: tuple[object, ...] = (None, "", [], {})


def item_for(change: Json, where: str) -> Item:
    """`change` is as the JSON report has it. `where` names its module, if the report has several."""
    headline = f"**{VERBS[change['action']]}** {code(change['address'])}{where}"
    if change["moved_from"]:
        headline += f", moved from {code(change['moved_from'])}"
    if change["imported"] is not None:
        headline += f", imported from {code(change['imported'])}"
    if change["replace_paths"]:
        headline += f", forced by {code(', '.join(change['replace_paths']))}"
    elif change["action"] == "replace" and change["reason"]:
        headline += f", for the reason {code(change['reason'])}"
    lines = list(_diff(change))
    return Item(headline, block(lines, "diff") if lines else "")


def _diff(change: Json) -> Iterator[str]:
    """Tofu forgets every computed attribute of what it changes. Those would bury the change itself."""
    attributes = change.get("attributes_by_name") or change["attributes"]
    forcing = [path for path in attributes if _forces_replacement(change, path)]
    for path in forcing:
        yield from _lines(path, **attributes[path], note="  # forces replacement")
    others = {path: values for path, values in attributes.items() if path not in forcing}
    unknown = [path for path, values in others.items() if values["after"] == UNKNOWN]
    is_update = change["action"] == "update"
    if is_update and len(unknown) == len(attributes):
        unknown = []  # Then these are the change.
    telling_side = "before" if change["action"] == "delete" else "after"
    for path, values in others.items():
        if path not in unknown and (is_update or values[telling_side] not in _NOTHING):
            yield from _lines(path, **values)
    if unknown and is_update:
        yield f"# known after apply: {', '.join(unknown)}"


def _forces_replacement(change: Json, path: str) -> bool:
    return any(path == outer or path.startswith((f"{outer}.", f"{outer}[")) for outer in change["replace_paths"])


def _lines(path: str, before: object, after: object, note: str = "") -> Iterator[str]:
    """Two long values that start alike are shown from a little before where they part."""
    old = _written(before)
    new = _written(after)
    differences = (index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    alike = next(differences, 0) - _SHOWN_BEFORE_A_DIFFERENCE
    if alike > _SHOWN_BEFORE_A_DIFFERENCE:
        old, new = (f"[{alike} characters that are the same ...]{text[alike:]}" for text in (old, new))
    if before is not None:
        yield f"- {path} = {old}{note if after is None else ''}"
    if after is not None:
        yield f"+ {path} = {new}{note}"


def _written(value: object) -> str:
    return str(value) if value in (UNKNOWN, SENSITIVE) else json.dumps(value, ensure_ascii=False)

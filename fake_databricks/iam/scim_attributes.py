"""This module reads the attributes of a SCIM document by their paths, such as `name.givenName`, in any case."""

from fake_databricks.core.json_objects import Json

# The provider reads a service principal's application id from a reply for which it did not name that field.
_ALWAYS_RETURNED = ("id", "applicationid", "schemas")


def values_at(document: Json, path: str) -> list[object]:
    """Gives every value at a path. An entry of a list, such as an e-mail address, stands for its `value`."""
    found: list[object] = [document]
    for name in path.lower().split("."):
        found = [value for holder in found for value in _children(holder, name)]
    return [value.get("value", value) if isinstance(value, dict) else value for value in found]


def _children(holder: object, name: str) -> list[object]:
    if not isinstance(holder, dict):
        return []
    for key, value in holder.items():
        if key.lower() == name:
            return value if isinstance(value, list) else [value]
    return []


def as_text(value: object) -> str:
    """Gives a value as SCIM compares and sorts it."""
    return str(value).lower()


def selected(document: Json, attributes: str, excluded_attributes: str) -> Json:
    """Cuts a document down to the attributes that a request asks for. Each argument is a list with commas."""
    if not attributes and not excluded_attributes:
        return document
    wanted = [path.split(".")[0] for path in _paths(attributes)]
    unwanted = _paths(excluded_attributes)
    kept = {}
    for key, value in document.items():
        name = key.lower()
        is_asked_for = (not wanted or name in wanted) and name not in unwanted
        if is_asked_for or name in _ALWAYS_RETURNED:
            kept[key] = value
    return kept


def _paths(listed: str) -> list[str]:
    return [path.strip().lower() for path in listed.split(",") if path.strip()]

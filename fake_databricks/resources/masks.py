"""This module applies an `update_mask`: the list of the fields that an update changes."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit
from fake_databricks.core.operations import Fields, OperationTable

EVERYTHING = "*"
_MAX_QUOTED_LENGTH = 100


def mask_paths(mask: str) -> list[list[str]]:
    """Splits `a,b.c` into `[["a"], ["b", "c"]]`."""
    return [path.strip().split(".") for path in mask.split(",")]


def check_mask(mask: str, fields: Fields, table: OperationTable) -> None:
    """Refuses a mask that names a field which the update does not have."""
    for path in mask_paths(mask):
        if path != [EVERYTHING] and not _leads_to_a_field(path, fields, table):
            shown = ".".join(path)[:_MAX_QUOTED_LENGTH]
            raise InvalidParameter(f"Invalid update mask: '{shown}' is not a field that can be updated.")


def masked(document: Json, changes: Json, mask: str) -> Json:
    """Gives the document with the fields that the mask names changed. One that `changes` lacks is cleared."""
    for path in mask_paths(mask):
        document = _with_path(document, changes, path)
    return document


def _leads_to_a_field(path: list[str], fields: Fields, table: OperationTable) -> bool:
    name, *rest = path
    if name not in fields:
        return False
    is_key_of_a_map = isinstance(fields[name], dict) and len(rest) == 1
    return not rest or is_key_of_a_map or _leads_to_a_field(rest, table.fields_of(fields[name]), table)


def _with_path(document: Json, changes: Json, path: list[str]) -> Json:
    name, *rest = path
    value = changes.get(name)
    if rest:
        value = _with_path(document.get(name) or {}, value or {}, rest) or None
    return omit(document, name) if value is None else document | {name: value}

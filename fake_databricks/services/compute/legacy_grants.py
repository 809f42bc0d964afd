"""This module keeps the legacy table ACLs on the three objects that have no name. They restrict nothing.

Unity Catalog has no such objects, so only a cluster's commands take these statements.
"""

import re
from collections.abc import Iterator

from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.iam.identity import Identity

_OBJECT = r"(?P<object>CATALOG|ANY FILE|ANONYMOUS FUNCTION)"
_SHOW = re.compile(rf"SHOW GRANTS? ON {_OBJECT}", re.IGNORECASE)
_CHANGE = re.compile(
    rf"(?P<verb>GRANT|REVOKE) (?P<privileges>[\w, ]+?) ON {_OBJECT} (?:TO|FROM) `(?P<principal>[^`]+)`", re.IGNORECASE
)
_SHOWN_TYPES = {"CATALOG": "CATALOG$", "ANY FILE": "ANY_FILE", "ANONYMOUS FUNCTION": "ANONYMOUS_FUNCTION"}
_PRIVILEGES = {"SELECT", "CREATE", "MODIFY", "USAGE", "READ_METADATA", "CREATE_NAMED_FUNCTION", "MODIFY_CLASSPATH"}
_ALL_PRIVILEGES = "ALL PRIVILEGES"
_COLUMNS = ("Principal", "ActionType", "ObjectType", "ObjectKey")


class LegacyGrants:
    """This holds each principal's privileges on `CATALOG`, `ANY FILE` and `ANONYMOUS FUNCTION`."""

    def __init__(self, state: State, identity: Identity) -> None:
        self._identity = identity
        self._privileges = state.table("legacy grants", tuple[str, str], tuple[str, ...])

    def run(self, statement: str) -> Json | None:
        """Gives a command's results, or None if the statement is about anything else."""
        text = " ".join(statement.split()).removesuffix(";")
        if found := _SHOW.fullmatch(text):
            return self._show(found["object"].upper())
        if found := _CHANGE.fullmatch(text):
            privileges = {privilege.strip() for privilege in found["privileges"].upper().split(",")}
            return self._change(found["verb"].upper(), privileges, found["object"].upper(), found["principal"])
        return None

    def inventory(self) -> Iterator[tuple[str, str]]:
        for object_type, principal in self._privileges:
            yield "legacy grant", f"{object_type.lower()} to {principal}"

    def _show(self, wanted_type: str) -> Json:
        rows = []
        for (object_type, principal), privileges in self._privileges.items():
            if object_type == wanted_type:
                rows += [[principal, privilege, _SHOWN_TYPES[object_type], ""] for privilege in privileges]
        return {"resultType": "table", "schema": [{"name": name} for name in _COLUMNS], "data": rows}

    def _change(self, verb: str, privileges: set[str], object_type: str, principal: str) -> Json:
        if not self._identity.is_admin:
            return _error(f"SecurityException: Only an admin may change the privileges on {object_type}.")
        if privileges == {_ALL_PRIVILEGES}:
            privileges = _PRIVILEGES
        if unknown := privileges - _PRIVILEGES:
            return _error(f"ParseException: Unknown privilege {min(unknown)}.")
        if verb == "GRANT" and not self._identity.exists(principal):
            return _error(f"SecurityException: Could not find principal with name {principal}.")
        held = set(self._privileges.pop((object_type, principal), ()))
        held = held | privileges if verb == "GRANT" else held - privileges
        if held:
            self._privileges[object_type, principal] = tuple(sorted(held))
        return {"resultType": "table", "schema": [], "data": []}


def _error(summary: str) -> Json:
    return {"resultType": "error", "summary": summary, "cause": summary}

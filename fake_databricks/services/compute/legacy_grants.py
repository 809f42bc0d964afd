"""This module keeps the legacy table ACLs of the Hive metastore, which commands set. They restrict nothing."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from fake_databricks.core.privileges import HeldPrivilege
from fake_databricks.core.rules import Subject
from fake_databricks.core.state import State
from fake_databricks.iam.identity import Identity
from fake_databricks.services.compute.results import error_results, table_results

_OBJECT = (
    r"(?:(?P<unnamed>CATALOG|ANY FILE|ANONYMOUS FUNCTION)"
    r"|(?P<type>DATABASE(?= [`\w]+(?: |$))|TABLE|VIEW) (?P<name>[`\w]+(?:\.[`\w]+)?))"
)
_SHOW = re.compile(rf"SHOW GRANTS? ON {_OBJECT}", re.IGNORECASE)
_CHANGE = re.compile(
    rf"(?P<verb>GRANT|REVOKE) (?P<privileges>[\w, ]+?) ON {_OBJECT} (?:TO|FROM) `(?P<principal>[^`]+)`", re.IGNORECASE
)
_SHOWN_TYPES = {"CATALOG": "CATALOG$", "ANY FILE": "ANY_FILE", "ANONYMOUS FUNCTION": "ANONYMOUS_FUNCTION"}
_PRIVILEGES = {"SELECT", "CREATE", "MODIFY", "USAGE", "READ_METADATA", "CREATE_NAMED_FUNCTION", "MODIFY_CLASSPATH"}
_ALL_PRIVILEGES = "ALL PRIVILEGES"
_COLUMNS = ["Principal", "ActionType", "ObjectType", "ObjectKey"]


class LegacyObject(NamedTuple):
    """This is what a legacy privilege is on, such as `TABLE sales.orders`. `ANY FILE` and its like have no name."""

    type: str
    name: str

    @property
    def key(self) -> str:
        return f"{self.type.lower()}/{self.name}"


class LegacyGrants:
    """This holds each principal's legacy privileges on each object."""

    def __init__(self, state: State, identity: Identity) -> None:
        self._identity = identity
        self._privileges = state.table("legacy grants", tuple[str, str], tuple[str, ...])

    def run(self, statement: str, *, is_in_hive: bool, exists: Callable[[LegacyObject], bool]) -> Json | None:
        """Gives a command's results, or None if the statement is one for the SQL engine."""
        text = " ".join(statement.split()).removesuffix(";")
        found = _SHOW.fullmatch(text) or _CHANGE.fullmatch(text)
        if found is None:
            return None
        name = (found["name"] or "").replace("`", "").lower()
        target = LegacyObject((found["unnamed"] or found["type"]).upper(), name)
        if name and not is_in_hive:
            return None
        if target.type == "CATALOG" and not is_in_hive:
            return error_results("AnalysisException: For unity catalog, please specify the catalog name explicitly.")
        if name and not exists(target):
            return error_results(f"AnalysisException: {target.type.title()} {name} does not exist.")
        if found.re is _SHOW:
            return self._show(target)
        privileges = {privilege.strip() for privilege in found["privileges"].upper().split(",")}
        return self._change(found["verb"].upper(), privileges, target, found["principal"])

    def inventory(self) -> Iterator[tuple[str, str]]:
        for object_key, principal in self._privileges:
            yield "legacy grant", f"{object_key} to {principal}"

    def privileges(self) -> Iterator[HeldPrivilege]:
        for (object_key, principal), names in self._privileges.items():
            kind, _, object_name = object_key.partition("/")
            for name in names:
                yield HeldPrivilege(principal, name, Subject(f"legacy {kind}", object_name))

    def _show(self, target: LegacyObject) -> Json:
        shown_type = _SHOWN_TYPES.get(target.type, target.type)
        rows = []
        for (object_key, principal), privileges in self._privileges.items():
            if object_key == target.key:
                rows += [[principal, privilege, shown_type, target.name] for privilege in privileges]
        return table_results(_COLUMNS, rows)

    def _change(self, verb: str, privileges: set[str], target: LegacyObject, principal: str) -> Json:
        if privileges == {_ALL_PRIVILEGES}:
            privileges = _PRIVILEGES
        if unknown := privileges - _PRIVILEGES:
            return error_results(f"ParseException: Unknown privilege {min(unknown)}.")
        if verb == "GRANT" and not self._identity.exists(principal):
            return error_results(f"SecurityException: Could not find principal with name {principal}.")
        held = set(self._privileges.pop((target.key, principal), ()))
        held = held | privileges if verb == "GRANT" else held - privileges
        if held:
            self._privileges[target.key, principal] = tuple(sorted(held))
        return table_results([], [])

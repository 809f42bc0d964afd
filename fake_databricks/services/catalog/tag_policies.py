"""This module holds tag policies. Each makes a key a governed tag, and lists the values that it may be given."""

import re
from bisect import insort
from collections.abc import Sequence

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import AlreadyExists, InvalidParameter, NotFound, PermissionDenied
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.core.state import State
from fake_databricks.iam.identity import Identity

_MAX_LENGTH = 256
_MAX_QUOTED_LENGTH = 300
_UPDATABLE_FIELDS = ("description", "values")
_SYSTEM_POLICIES = {"system.certification_status": ("certified", "deprecated")}
_FORBIDDEN = re.compile(r"[*./<>%&?\\=\x00-\x1f]")


class TagPolicies:
    """This serves the Tag Policies API. Only an admin may change a policy."""

    def __init__(self, state: State, identity: Identity, clock: Clock, ids: Ids) -> None:
        self._identity = identity
        self._clock = clock
        self._ids = ids
        self._policies = state.table("tag policies", str, Json)
        state.on_load(self._sort_keys)

    def _sort_keys(self) -> None:
        self._sorted_keys = sorted(self._policies)  # Each page of a listing would otherwise sort them again.

    def names(self) -> Sequence[str]:
        """Gives the keys of the policies, in order."""
        return self._sorted_keys

    def governs(self, key: str) -> bool:
        return key in self._policies or key in _SYSTEM_POLICIES

    def check(self, key: str, value: str) -> None:
        """Raises if a policy forbids this tag. A policy that lists no values allows the key with an empty value."""
        if not self.governs(key):
            return
        allowed = self._allowed_values(key)
        is_allowed = value in allowed if allowed else value == ""
        if not is_allowed:
            raise InvalidParameter(
                f"Tag value {value} is not an allowed value for tag policy key {key}. "
                f"Allowed values: [{', '.join(allowed)}]"
            )

    def get(self, key: str) -> Json:
        if key not in self._policies:
            raise NotFound(f"Tag policy {key} does not exist.", code="NOT_FOUND")
        return self._policies[key]

    def create(self, request: Json) -> Json:
        key = required(request, "tag_key")
        _check_text(key)
        if key in self._policies:
            message = f"Tag policy already exists in account {self._ids.derived('account')}"
            raise AlreadyExists(message, code="ALREADY_EXISTS", status=409)
        saved = self._save(request | {"id": self._ids.uuid("tag policy", key), "create_time": self._clock.timestamp()})
        insort(self._sorted_keys, key)
        return saved

    def update(self, key: str, request: Json, update_mask: str) -> Json:
        """Changes the fields that the mask names. One that the request leaves out is cleared."""
        fields = _UPDATABLE_FIELDS if update_mask == "*" else update_mask.split(",")
        if any(field not in _UPDATABLE_FIELDS for field in fields):
            raise InvalidParameter(f"update_mask may only name description and values, not '{update_mask}'.")
        return self._save(self.get(key) | {field: request.get(field) for field in fields})

    def delete(self, key: str) -> None:
        self._require_admin()
        self.get(key)
        del self._policies[key]
        self._sorted_keys.remove(key)

    def _allowed_values(self, key: str) -> Sequence[str]:
        if key in _SYSTEM_POLICIES:
            return _SYSTEM_POLICIES[key]
        return [entry["name"] for entry in self._policies[key].get("values", ())]

    def _save(self, policy: Json) -> Json:
        self._require_admin()
        values = set()
        for entry in policy.get("values") or ():
            value = required(entry, "name", "values.")
            _check_text(value)
            values.add(value)
        saved = without_empty(
            tag_key=policy["tag_key"],
            id=policy["id"],
            create_time=policy["create_time"],
            description=policy.get("description") or "",
            values=[{"name": value} for value in sorted(values)],
            update_time=self._clock.timestamp(),
        )
        self._policies[policy["tag_key"]] = saved
        return saved

    def _require_admin(self) -> None:
        if not self._identity.is_admin:
            raise PermissionDenied("User does not have MANAGE on tag policies.")


def _check_text(text: str) -> None:
    """A key and a value follow the same rule."""
    if len(text) > _MAX_LENGTH or text != text.strip() or _FORBIDDEN.search(text):
        raise InvalidParameter(
            f"'{text[:_MAX_QUOTED_LENGTH]}' has more than {_MAX_LENGTH} characters, outer spaces, "
            "or one of * . / < > % & ? \\ ="
        )

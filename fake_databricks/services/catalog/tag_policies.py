"""Governed tags: a key, and the values that it may be given."""

import re
from bisect import insort
from collections.abc import Sequence

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import AlreadyExists, InvalidParameter, NotFound, PermissionDenied
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.iam.identity import Identity

_SYSTEM = {"system.certification_status": ("certified", "deprecated")}
_FORBIDDEN = re.compile(r"[*./<>%&?\\=\x00-\x1f]")


class TagPolicies:
    def __init__(self, identity: Identity, clock: Clock, ids: Ids) -> None:
        self._identity = identity
        self._clock = clock
        self._ids = ids
        self._policies: dict[str, Json] = {}
        self._names: list[str] = []

    def names(self) -> Sequence[str]:
        """In order."""
        return self._names

    def governs(self, key: str) -> bool:
        return key in self._policies or key in _SYSTEM

    def check(self, key: str, value: str) -> None:
        """A policy that lists no values allows the key alone."""
        allowed = _SYSTEM.get(key) or [each["name"] for each in self._policies.get(key, {}).get("values", ())]
        if self.governs(key) and value not in (allowed or [""]):
            raise InvalidParameter(
                f"Tag value {value} is not an allowed value for tag policy key {key}. "
                f"Allowed values: [{', '.join(allowed)}]"
            )

    def get(self, key: str) -> Json:
        if key not in self._policies:
            raise NotFound(f"Tag policy {key} does not exist.", code="NOT_FOUND")
        return self._policies[key]

    def create(self, request: Json) -> Json:
        if (key := _checked(required(request, "tag_key"))) in self._policies:
            message = f"Tag policy already exists in account {self._ids.derived('account')}"
            raise AlreadyExists(message, code="ALREADY_EXISTS", status=409)
        saved = self._save(request | {"id": self._ids.uuid("tag policy", key), "create_time": self._clock.timestamp()})
        insort(self._names, key)
        return saved

    def update(self, key: str, request: Json, update_mask: str) -> Json:
        names = {"description", "values"} if update_mask == "*" else set(update_mask.split(","))
        if not names <= {"description", "values"}:
            raise InvalidParameter(f"update_mask may only name description and values, not '{update_mask}'.")
        return self._save(self.get(key) | {name: request.get(name) for name in names})

    def _save(self, policy: Json) -> Json:
        self._require_admin()
        values = sorted({_checked(required(each, "name", "values.")) for each in policy.get("values") or ()})
        saved = self._policies[policy["tag_key"]] = without_empty(
            **{name: policy[name] for name in ("tag_key", "id", "create_time")},
            description=policy.get("description") or "",
            values=[{"name": name} for name in values],
            update_time=self._clock.timestamp(),
        )
        return saved

    def delete(self, key: str) -> None:
        self._require_admin()
        del self._policies[self.get(key)["tag_key"]]
        self._names.remove(key)

    def _require_admin(self) -> None:
        if not self._identity.is_admin:
            raise PermissionDenied("User does not have MANAGE on tag policies.")


def _checked(text: str) -> str:
    if len(text) > 256 or text != text.strip() or _FORBIDDEN.search(text):
        raise InvalidParameter(
            f"'{text[:300]}' has more than 256 characters, outer spaces, or one of * . / < > % & ? \\ ="
        )
    return text

"""Access control lists of workspace objects. They are kept and checked for form; they restrict no call."""

from collections.abc import Callable
from typing import NamedTuple

from fake_databricks.core.errors import InvalidParameter, NotServed
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.iam.identity import Identity

OWNER = "IS_OWNER"
_PRINCIPAL_FIELDS = ("user_name", "group_name", "service_principal_name")

Acl = dict[tuple[str, str], set[str]]
"""Levels, by a principal's field and name."""


class ObjectType(NamedTuple):
    object_type: str
    levels: tuple[str, ...]
    creator_of: Callable[[str], str]
    """Raises if there is no such object."""


class Permissions:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        self.kinds: dict[str, ObjectType] = {}
        """By the word in the path."""
        self._acls: dict[tuple[str, str], Acl] = {}

    def kind(self, word: str) -> ObjectType:
        if word not in self.kinds:
            raise NotServed(f"permissions on {word}")
        return self.kinds[word]

    def _acl(self, word: str, object_id: str) -> Acl:
        kind = self.kind(word)
        creator = kind.creator_of(object_id)
        initial = {
            (self._identity.kind_of(creator) or "user_name", creator): {
                OWNER if OWNER in kind.levels else kind.levels[-1]
            }
        }
        return self._acls.get((kind.object_type, object_id), initial if creator and kind.levels[1:] else {})

    def owner(self, word: str, object_id: str) -> str:
        return next(name for (_, name), levels in self._acl(word, object_id).items() if OWNER in levels)

    def show(self, word: str, object_id: str) -> Json:
        entries = {
            principal: [{"permission_level": level, "inherited": False} for level in sorted(levels)]
            for principal, levels in sorted(self._acl(word, object_id).items())
        }
        inherited = {"permission_level": "CAN_MANAGE", "inherited": True, "inherited_from_object": [f"/{word}/"]}
        entries.setdefault(("group_name", "admins"), []).append(inherited)
        return {
            "object_id": f"/{word}/{object_id}",
            "object_type": self.kind(word).object_type,
            "access_control_list": [{field: name, "all_permissions": held} for (field, name), held in entries.items()],
        }

    def read(self, word: str, entries: list[Json]) -> Acl:
        acl: Acl = {}
        for entry in entries:
            named = [(field, name) for field, name in pick(entry, *_PRINCIPAL_FIELDS).items() if name]
            level = required(entry, "permission_level", "access_control_list.")
            if len(named) != 1:
                raise InvalidParameter(f"Each entry must have exactly one of {', '.join(_PRINCIPAL_FIELDS)}.")
            [(field, name)] = named
            # The provider names a service principal that is the caller as a user.
            actual = self._identity.kind_of(name)
            if not actual or (actual == "group_name") != (field == "group_name"):
                raise InvalidParameter(f"Principal: {field.removesuffix('_name')} {name} does not exist")
            if level not in self.kind(word).levels:
                raise InvalidParameter(f"Permission level {level} is not valid for a {self.kind(word).object_type}.")
            if level == OWNER and actual == "group_name":
                raise InvalidParameter("A group cannot be an owner.")
            acl.setdefault((actual, name.lower() if actual == "user_name" else name), set()).add(level)
        if sum(OWNER in levels for levels in acl.values()) > 1:
            raise InvalidParameter(f"The {self.kind(word).object_type} must have exactly one owner.")
        return acl

    def change(self, word: str, object_id: str, given: Acl, *, merge: bool) -> None:
        """A merge that names an owner hands the ownership over."""
        current, has_owner = self._acl(word, object_id), any(OWNER in levels for levels in given.values())
        kept = {who: levels - {OWNER} if has_owner else levels for who, levels in current.items()} if merge else {}
        acl = {who: levels for who, levels in (kept | given).items() if levels}
        if OWNER in self.kind(word).levels and not any(OWNER in levels for levels in acl.values()):
            if not merge:
                raise InvalidParameter(f"The {self.kind(word).object_type} must have exactly one owner.")
            acl |= {who: levels for who, levels in current.items() if OWNER in levels}
        self._acls[self.kind(word).object_type, object_id] = acl

    def forget(self, word: str, object_id: str) -> None:
        self._acls.pop((self.kind(word).object_type, object_id), None)

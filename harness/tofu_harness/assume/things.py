"""This module has the objects that a module may name or make, each with the entry of `existing` that stands for it."""

import re
from typing import NamedTuple

from fake_databricks.core.json_objects import Json

PRINCIPAL = "principal"
COVERED_URL = "location of"
"""This is the kind of a URL in the cloud that an external location covers."""
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CONTAINERS = ("catalog", "schema")


class Key(NamedTuple):
    """A key is what a module calls an object. All principals are of one kind here, as they share their names."""

    kind: str
    name: str


class Thing(NamedTuple):
    """A thing is an object that a resource or a data source counts on."""

    key: Key
    service: str
    entry: Json
    within: tuple[Key, ...] = ()
    """These hold it. Nothing can exist yet in what the module itself makes."""
    rule: str = ""
    """The module does not name it, but breaks this rule without it."""
    argument: str = ""
    """This is the path of the argument that names it, such as `databricks_grants.grant.principal`."""
    text: str = ""
    """This is that argument's value."""

    @property
    def is_the_accounts(self) -> bool:
        return self.service.startswith("account.")

    def __str__(self) -> str:
        if self.key.kind == PRINCIPAL:
            kind = self.service.removeprefix("account.").removesuffix("s").replace("_", " ")
            return f"{kind} '{self.key.name}'"
        if self.key.kind == "path":
            return f"{self.entry.get('object_type', 'file').lower()} '{self.key.name}'"
        if self.rule:
            return f"an external location for '{self.key.name}'"
        return f"{self.key.kind} '{self.key.name}'"


def principal(name: str) -> Thing:
    """Only its form shows what a name stands for."""
    if "@" in name:
        return user(name)
    return service_principal(name) if _UUID.fullmatch(name) else group(name)


def user(name: str) -> Thing:
    return Thing(Key(PRINCIPAL, name.lower()), "users", {"userName": name.lower()})


def group(name: str) -> Thing:
    return Thing(Key(PRINCIPAL, name), "groups", {"displayName": name})


def service_principal(application_id: str) -> Thing:
    return Thing(Key(PRINCIPAL, application_id), "service_principals", {"applicationId": application_id})


def in_the_account(thing: Thing) -> Thing:
    return thing._replace(service=f"account.{thing.service}")


def securable(kind: str, service: str, full_name: str) -> Thing:
    parts = full_name.lower().split(".")
    within = tuple(
        Key(outer, ".".join(parts[: depth + 1])) for depth, outer in enumerate(_CONTAINERS[: len(parts) - 1])
    )
    field = "full_name" if within else "name"
    return Thing(Key(kind, full_name.lower()), service, {field: full_name.lower()}, within)


def secret(scope: str, key: str) -> Thing:
    entry = {"scope": scope, "key": key}
    return Thing(Key("secret", f"{scope}/{key}".lower()), "secrets", entry, (Key("secret scope", scope.lower()),))


def workspace_path(path: str) -> str:
    return re.sub(r"^/Workspace(?=/)", "", path).rstrip("/")


def in_the_tree(path: str, object_type: str) -> Thing:
    path = workspace_path(path)
    folders = [path[:slash] for slash, character in enumerate(path) if character == "/" and slash]
    within = tuple(Key("path", folder) for folder in folders)
    return Thing(Key("path", path), "workspace", {"path": path, "object_type": object_type}, within)


def stored_file(path: str) -> Thing | None:
    """The file may be in a volume, in DBFS or in the workspace. One in the cloud or in Git is none of ours."""
    match path.removeprefix("dbfs:").split("/"):
        case ["", "Volumes", catalog, schema, volume, _, *_]:
            holder = securable("volume", "volumes", f"{catalog}.{schema}.{volume}")
            plain = path.removeprefix("dbfs:")
            return Thing(Key("path", plain), "files", {"path": plain}, (*holder.within, holder.key))
        case ["", "Volumes", *_]:
            return None
        case ["", _, *_] if path.startswith("dbfs:"):
            return Thing(Key("path", path), "dbfs", {"path": path.removeprefix("dbfs:")})
        case ["", _, *_]:
            return in_the_tree(path, "FILE")
    return None

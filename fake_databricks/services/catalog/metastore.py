"""Creates, finds, changes and drops catalogs, schemas and what they hold. REST and SQL both come here."""

from collections.abc import Callable, Iterator

from fake_databricks.control.workspace_file import Settings
from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import AlreadyExists, ApiError, InvalidParameter, NotFound, NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.core.names import name_problem
from fake_databricks.iam.identity import WORKSPACE_ID, Identity
from fake_databricks.services.catalog.access import Access
from fake_databricks.services.catalog.securables import CHILD_KINDS, Commit, Securable
from fake_databricks.services.catalog.tag_policies import TagPolicies

INFORMATION_SCHEMA = "information_schema"
SYSTEM_CATALOG = "system"
MAX_HISTORY = 100
_STORAGE_ROOT = "s3://fake-databricks-metastore"
_LEVELS = {
    "catalog": ("catalog",),
    "schema": ("catalog", "schema"),
    "table": ("catalog", "schema", "table"),
    "volume": ("catalog", "schema", "volume"),
    "function": ("catalog", "schema", "function"),
    "model": ("catalog", "schema", "model"),
    **{kind: (kind,) for kind in ("storage_credential", "external_location", "connection")},
}
_SHARED_FIELDS = ("comment", "properties", "custom_max_retention_hours")
_UPDATABLE = {
    "catalog": (*_SHARED_FIELDS, "owner", "new_name", "enable_predictive_optimization", "options", "isolation_mode"),
    "schema": (*_SHARED_FIELDS, "owner", "new_name", "enable_predictive_optimization"),
    "table": ("owner",),
    "function": ("owner",),
    "volume": ("comment", "owner", "new_name"),
}
_CHOICES = {
    "enable_predictive_optimization": ("ENABLE", "DISABLE", "INHERIT"),
    "isolation_mode": ("OPEN", "ISOLATED", "ISOLATION_MODE_OPEN", "ISOLATION_MODE_ISOLATED"),
    "volume_type": ("MANAGED", "EXTERNAL"),
}


class Metastore:
    def __init__(self, settings: Settings, identity: Identity, clock: Clock, ids: Ids) -> None:
        self.identity = identity
        self.clock = clock
        self.access = Access(identity)
        self.tag_policies = TagPolicies(identity, clock, ids)
        self._ids = ids
        self._region = settings.region
        self.default_catalog = settings.catalogs[0] if settings.catalogs else "main"
        self.root = Securable("metastore", "metastore", ids.uuid("metastore"), None, self._creation())
        self.on_drop: list[Callable[[Securable], None]] = []
        for name in settings.catalogs:
            self.create_catalog({"name": name})

    def _creation(self) -> Json:
        now, who = self.clock.now, self.identity.caller
        return {"owner": who, "created_at": now, "created_by": who, "updated_at": now, "updated_by": who}

    def assignment(self) -> Json:
        return {
            "metastore_id": self.root.id,
            "workspace_id": WORKSPACE_ID,
            "default_catalog_name": self.default_catalog,
        }

    def summary(self) -> Json:
        return self.root.info | {
            "metastore_id": self.root.id,
            "name": self.root.name,
            "cloud": "aws",
            "region": self._region,
            "global_metastore_id": f"aws:{self._region}:{self.root.id}",
            "privilege_model_version": "1.0",
            "storage_root": _STORAGE_ROOT,
            "delta_sharing_scope": "INTERNAL",
            "external_access_enabled": False,
        }

    def find(self, kind: str, full_name: str) -> Securable:
        """Ignores case. When a parent is missing, the error names the outermost one."""
        if kind == "metastore":
            if full_name != self.root.id:
                raise NotFound(f"Metastore '{full_name}' does not exist.", code="METASTORE_DOES_NOT_EXIST")
            return self.root
        names = full_name.lower().split(".")
        if len(names) != len(_LEVELS[kind]):
            raise InvalidParameter(f"Invalid {kind} name: '{full_name}'")
        found = self.root
        for depth, key in enumerate(zip(_LEVELS[kind], names, strict=True), start=1):
            if key not in found.children:
                code = "RESOURCE" if key[0] == "volume" else key[0].upper()
                message = f"{key[0].replace('_', ' ').title()} '{'.'.join(names[:depth])}' does not exist."
                raise NotFound(message, code=f"{code}_DOES_NOT_EXIST")
            found = found.children[key]
        return found

    def add(self, parent: Securable, kind: str, name: str, info: Json) -> Securable:
        _check_choices(info)
        self.access.require_to_create(parent, kind)
        name = _free_name(parent, kind, name)
        _check_writable(parent)
        object_id = self._ids.uuid(kind, parent.full_name, name)
        defaults = self._creation() | {"metastore_id": self.root.id}
        if kind in ("schema", "table", "volume", "function", "connection"):
            defaults[f"{kind}_id"] = object_id
        if info.get(f"{kind}_type") == "MANAGED":
            defaults["storage_location"] = f"{_STORAGE_ROOT}/{kind}s/{object_id}"
        created = parent.children[kind, name] = Securable(kind, name, object_id, parent, defaults | info)
        return created

    def create_catalog(self, request: Json) -> Securable:
        for field in ("connection_name", "share_name", "provider_name", "managed_encryption_settings"):
            if request.get(field):
                raise NotServed(f"catalogs with {field}")
        info = pick(request, *_SHARED_FIELDS, "options", "storage_root") | {
            "catalog_type": "MANAGED_CATALOG",
            "securable_type": "CATALOG",
            "isolation_mode": "OPEN",
            "enable_predictive_optimization": "INHERIT",
        }
        catalog = self.add(self.root, "catalog", required(request, "name"), info)
        for name in ("default", INFORMATION_SCHEMA):
            self.create_schema({"catalog_name": catalog.name, "name": name})
        return catalog

    def create_schema(self, request: Json) -> Securable:
        info = pick(request, *_SHARED_FIELDS, "storage_root")
        info |= {"catalog_type": "MANAGED_CATALOG", "enable_predictive_optimization": "INHERIT"}
        return self.add(
            self.find("catalog", required(request, "catalog_name")), "schema", required(request, "name"), info
        )

    def create_volume(self, request: Json) -> Securable:
        if (required(request, "volume_type") == "EXTERNAL") != bool(request.get("storage_location")):
            raise InvalidParameter("CreateVolume storage_location must be given for an external volume, and only then.")
        info = {
            key: value for key, value in pick(request, "comment", "volume_type", "storage_location").items() if value
        }
        return self.add(self.schema_of(request), "volume", required(request, "name"), info)

    def schema_of(self, request: Json) -> Securable:
        return self.find("schema", f"{required(request, 'catalog_name')}.{required(request, 'schema_name')}")

    def update(self, target: Securable, request: Json, fields: tuple[str, ...] = ()) -> Securable:
        changes = pick(request, *fields or _UPDATABLE.get(target.kind, ()))
        if not changes:
            raise InvalidParameter(f"Update{target.kind.title()} Nothing to update.")
        _check_writable(target)
        _check_choices(changes)
        self.access.require_owner(target)
        if "owner" in changes:
            changes["owner"] = self.identity.principal(changes["owner"])
        new_name = changes.pop("new_name", target.name)
        if target.parent and new_name.lower() != target.name:
            self.move(target, target.parent, new_name)
        self.change(target, **changes)
        return target

    def move(self, target: Securable, parent: Securable, name: str) -> None:
        """Its id, grants and tags go with it."""
        assert target.parent
        _check_writable(parent)
        name = _free_name(parent, target.kind, name)
        parent.children[target.kind, name] = target.parent.children.pop((target.kind, target.name))
        target.parent, target.name = parent, name

    def visible(self, parent: Securable, kind: str) -> list[Securable]:
        if parent.parent:
            self.access.require_visible(parent)
        return list(filter(self.access.sees, parent.of_kind(kind)))

    def change(self, target: Securable, /, **info: object) -> None:
        target.info |= info | {"updated_at": self.clock.now, "updated_by": self.identity.caller}

    def commit(self, table: Securable, operation: str) -> None:
        version = table.history[-1].version + 1 if table.history else 0
        table.history = [
            *table.history[1 - MAX_HISTORY :],
            Commit(version, self.clock.now, self.identity.caller, operation),
        ]
        self.change(table)

    def drop(self, target: Securable, *, force: bool = False) -> None:
        _check_writable(target)
        self.access.require_owner(target)
        counts = {
            kind: sum(not _is_information_schema(child) for child in target.of_kind(kind))
            for kind in CHILD_KINDS.get(target.kind, ())
        }
        if any(counts.values()) and not force:
            if target.kind == "catalog":
                holds = f"{counts['schema']} schema(s)"
            else:
                functions = counts["function"] + counts["model"]
                holds = f"{counts['table']} tables(s), {functions} functions(s), {counts['volume']} volumes(s)"
            message = f"{target.kind.title()} '{target.full_name}' is not empty. The {target.kind} has {holds}"
            raise ApiError(message, code=f"{target.kind.upper()}_NOT_EMPTY")
        for dropped in (target, *target.descendants()):
            for listener in self.on_drop:
                listener(dropped)
        if target.parent:
            del target.parent.children[target.kind, target.name]

    def inventory(self) -> Iterator[tuple[str, str]]:
        yield from (("tag policy", key) for key in self.tag_policies.names())
        for item in (self.root, *self.root.descendants()):
            name = item.full_name or item.id
            yield item.kind, name
            yield from (("grant", f"{name} to {principal}") for principal in item.grants)
            yield from (("tag", f"{name} {key}") for key in item.tags)
            yield from (
                ("tag", f"{name}.{column.name.lower()} {key}") for column in item.columns for key in column.tags
            )


def _is_information_schema(item: Securable) -> bool:
    return item.kind == "schema" and item.name == INFORMATION_SCHEMA


def _check_writable(item: Securable) -> None:
    if _is_information_schema(item):
        raise InvalidParameter(f"Schema '{item.full_name}' is read-only.")


def _check_choices(info: Json) -> None:
    for field, choices in _CHOICES.items():
        if info.get(field, choices[0]) not in choices:
            raise InvalidParameter(f"{field} must be one of {', '.join(choices)}.")


def _free_name(parent: Securable, kind: str, name: str) -> str:
    if problem := name_problem(name):
        raise InvalidParameter(f"Invalid input: {kind} name {problem}")
    name = name.lower()
    if (kind, name) in parent.children or (kind, name) == ("catalog", SYSTEM_CATALOG):
        shown, code = (f"{parent.full_name}.{name}", "RESOURCE") if kind == "volume" else (name, kind.upper())
        raise AlreadyExists(f"{kind.title()} '{shown}' already exists", code=f"{code}_ALREADY_EXISTS")
    return name

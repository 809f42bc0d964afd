"""This module refuses what Unity Catalog allows nobody, such as dropping a schema that holds tables.

What depends on the caller is in `access.py`.
"""

from collections import Counter

from fake_databricks.core.errors import ApiError, InvalidParameter, NotServed
from fake_databricks.core.json_objects import Json
from fake_databricks.core.names import name_problem
from fake_databricks.services.catalog import kinds
from fake_databricks.services.catalog.kinds import SecurableKind
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.catalog.tree import Tree

INFORMATION_SCHEMA = "information_schema"
SYSTEM_CATALOG = "system"
_READ_ONLY_CATALOG_TYPES = ("SYSTEM_CATALOG", "FOREIGN_CATALOG", "DELTASHARING_CATALOG")
_CHOICES = {
    "enable_predictive_optimization": ("ENABLE", "DISABLE", "INHERIT"),
    "isolation_mode": ("OPEN", "ISOLATED", "ISOLATION_MODE_OPEN", "ISOLATION_MODE_ISOLATED"),
    "volume_type": ("MANAGED", "EXTERNAL"),
}


def check_writable(tree: Tree, securable: Securable) -> None:
    if _is_information_schema(securable):
        raise InvalidParameter(f"Schema '{tree.full_name(securable)}' is read-only.")


def check_takes_objects(tree: Tree, container: Securable) -> None:
    check_writable(tree, container)
    if container.info.get("catalog_type") in _READ_ONLY_CATALOG_TYPES:
        raise InvalidParameter(f"{tree.title(container)} is read-only.")


def check_not_built_in(tree: Tree, securable: Securable) -> None:
    if securable.is_built_in:
        raise InvalidParameter(f"{tree.title(securable)} is built in, and cannot be renamed or deleted.")


def check_not_shared(tree: Tree, securable: Securable) -> None:
    shares = tree.of_kind(tree.root, "share")
    if names := [share.name for share in shares if securable.id in share.attached("objects")]:
        title = tree.title(securable)
        raise ApiError(
            f"{title} cannot be deleted, because it is shared through Delta Sharing, in: {', '.join(names)}.",
            code="INVALID_STATE",
        )


def check_empty(tree: Tree, container: Securable) -> None:
    """A catalog's information schema does not count."""
    counts = Counter(child.kind for child in tree.children(container) if not _is_information_schema(child))
    if not counts:
        return
    if container.kind == "catalog":
        contents = f"{counts['schema']} schema(s)"
    else:
        functions = counts["function"] + counts["model"]
        contents = f"{counts['table']} tables(s), {functions} functions(s), {counts['volume']} volumes(s)"
    message = f"{tree.title(container)} is not empty. The {container.kind} has {contents}"
    raise ApiError(message, code=f"{container.kind.upper()}_NOT_EMPTY")


def free_name(tree: Tree, parent: Securable, kind: SecurableKind, name: str) -> str:
    """Gives the name as it is stored, or raises if it is not valid or is taken."""
    if problem := name_problem(name):
        raise InvalidParameter(f"Invalid input: {kind} name {problem}")
    name = name.lower()
    is_reserved = kind == "catalog" and name == SYSTEM_CATALOG
    if is_reserved or any(tree.child(parent, each, name) for each in kinds.kinds_with_the_same_names(kind)):
        raise kinds.already_exists(kind, f"{tree.full_name(parent)}.{name}" if kind == "volume" else name)
    return name


def check_contents_are_served(container: Securable) -> None:
    """Raises for a container whose contents Databricks or another system fills in, since those are never here."""
    catalog_type = container.info.get("catalog_type")
    if catalog_type in ("FOREIGN_CATALOG", "DELTASHARING_CATALOG"):
        raise NotServed("the contents of a foreign or a Delta Sharing catalog")
    if catalog_type == "SYSTEM_CATALOG" and container.kind == "schema" and not _is_information_schema(container):
        raise NotServed(f"the contents of the system schema {container.name}")


def _is_information_schema(securable: Securable) -> bool:
    return securable.kind == "schema" and securable.name == INFORMATION_SCHEMA


def check_choices(info: Json) -> None:
    for field, choices in _CHOICES.items():
        if field in info and info[field] not in choices:
            raise InvalidParameter(f"{field} must be one of {', '.join(choices)}.")

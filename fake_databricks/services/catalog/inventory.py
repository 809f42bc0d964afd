"""This module names all that a destroy could leave behind on a securable, and finds objects by those names."""

from collections.abc import Collection, Iterator

from fake_databricks.core.privileges import HeldPrivilege
from fake_databricks.core.rules import Subject
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.catalog.tree import Tree


def outermost_among(tree: Tree, items: Collection[tuple[str, str]]) -> list[Securable]:
    """Finds the objects among these items of the inventory that can be dropped, and whose parents are not listed."""
    droppable = (each for each in tree.descendants(tree.root) if not each.is_built_in)
    listed = {each.id: each for each in droppable if (each.kind, tree.full_name(each)) in items}
    return [each for each in listed.values() if each.parent_id not in listed]


def inventory_of(securable: Securable, name: str) -> Iterator[tuple[str, str]]:
    yield securable.kind, name
    for principal in securable.grants:
        yield "grant", f"{name} to {principal}"
    for key in securable.tags:
        yield "tag", f"{name} {key}"
    for column in securable.columns:
        for key in column.tags:
            yield "tag", f"{name}.{column.name.lower()} {key}"
    for workspace_id in securable.bindings:
        yield "workspace binding", f"{name} to {workspace_id}"
    for policy_name in securable.attached("policies"):
        yield "access policy", f"{name} {policy_name}"
    for artifact_type, allowlist in securable.attached("allowlists").items():
        if allowlist.get("artifact_matchers"):
            yield "artifact allowlist", f"{name} {artifact_type}"
    if securable.attached("classification"):
        yield "classification config", name


def privileges_on(securable: Securable, name: str) -> Iterator[HeldPrivilege]:
    subject = Subject(securable.kind.replace("_", " "), name)
    if owner := securable.info.get("owner"):
        yield HeldPrivilege(owner, "OWNER", subject, securable.id)
    for principal, privileges in securable.grants.items():
        for privilege in privileges:
            yield HeldPrivilege(principal, privilege, subject, securable.id)

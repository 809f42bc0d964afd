"""This module knows the services that `existing` takes, and loads them in the order in which they need each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from fake_databricks.core.documents import Field
from fake_databricks.core.errors import ApiError, SetupError
from fake_databricks.existing import documents, hosts, principals, securables, workspace_objects
from fake_databricks.iam.identity import ADMIN

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace

Loader = Callable[["Workspace", Field], object]
Existing = Mapping[str, Sequence[Field]]

_WORKSPACES = "account.workspaces"
_LOADERS: dict[str, Loader] = {
    _WORKSPACES: hosts.add_workspace,
    "account.metastores": hosts.add_metastore,
    **{f"account.{service}": partial(principals.add_to_account, kind) for service, kind in principals.SERVICES.items()},
    "users": partial(principals.add, "Users"),
    "service_principals": partial(principals.add, "ServicePrincipals"),
    "groups": partial(principals.add, "Groups"),
    "node_types": partial(workspace_objects.add_offering, "node_types", "node_type_id"),
    "spark_versions": partial(workspace_objects.add_offering, "spark_versions", "key"),
    "dbfs": workspace_objects.add_to_dbfs,
    "secrets": workspace_objects.add_secret,
    "notification_destinations": workspace_objects.add_destination,
    **{service: partial(documents.add, name) for service, name in documents.RESOURCES.items()},
    "data_sources": documents.add_data_source,
    "workspace": workspace_objects.add_to_tree,
    "tag_policies": securables.add_tag_policy,
    **{service: partial(securables.add, service) for service in securables.KINDS},
    "account.access_control": principals.add_rule_set,
    "files": securables.add_volume_file,
    "grants": securables.add_grants,
    "jobs": workspace_objects.add_job,
    "permissions": workspace_objects.add_permissions,
}
SERVICES = tuple(_LOADERS)


def by_service(existing: Field) -> Existing:
    return {service: tuple(entries) for service, entries in existing.allow(*SERVICES).items()}


def load_existing(workspace: "Workspace", existing: Existing) -> None:
    """Makes all that is listed, as the admin, or raises `SetupError` with the place of the first mistake."""
    source = next((entry.source for entries in existing.values() for entry in entries), "")
    Field(existing, "existing", source).allow(*SERVICES)
    with workspace.identity.acting_as(ADMIN), workspace.judge.only_original_rules():
        for load, entry in _steps(existing):
            try:
                load(workspace, entry)
            except ApiError as error:
                entry.fail(str(error))


def refused_entries(workspace: "Workspace", existing: Existing) -> dict[Field, str]:
    """Loads all that it can into a workspace made for this trial, and gives each other entry with its problem."""
    refused: dict[Field, str] = {}
    with workspace.lock, workspace.identity.acting_as(ADMIN), workspace.judge.only_original_rules():
        for load, entry in _steps(existing):
            if entry in refused:
                continue
            try:
                load(workspace, entry)
            except (ApiError, SetupError) as error:
                refused[entry] = str(error).removeprefix(entry.path).lstrip(".: ")
    return refused


def _steps(existing: Existing) -> list[tuple[Loader, Field]]:
    """A service is loaded in all the workspaces before the next one is, since they share principals and metastores."""
    nested = [(host, by_service(host["existing"])) for host in existing.get(_WORKSPACES, ())]
    steps: list[tuple[Loader, Field]] = []
    for service, load in _LOADERS.items():
        steps += [(load, entry) for entry in existing.get(service, ())]
        for host, inner in nested:
            steps += [(partial(_load_in, host, load), entry) for entry in inner.get(service, ())]
    # A group may have a member that comes later in the file.
    steps += _membership_steps(existing)
    for host, inner in nested:
        if inner.get(_WORKSPACES):
            host["existing"][_WORKSPACES].fail("belongs in the outermost `existing`")
        steps += [(partial(_load_in, host, load), entry) for load, entry in _membership_steps(inner)]
    return steps


def _membership_steps(existing: Existing) -> Iterator[tuple[Loader, Field]]:
    names_by_id = principals.names_by_id(existing)
    for group in existing.get("account.groups", ()):
        yield partial(principals.add_members_in_account, names_by_id), group
    for group in existing.get("groups", ()):
        yield partial(principals.add_members, names_by_id), group
    for service, kind in principals.SERVICES.items():
        for entry in existing.get(service, ()):
            yield partial(principals.join_groups, kind, names_by_id), entry


def _load_in(host: Field, load: Loader, workspace: "Workspace", entry: Field) -> None:
    """Loads an entry into the workspace that `host`, an entry of `account.workspaces`, names."""
    other = hosts.find_workspace(workspace, host)
    if other is None:
        host.fail("names no workspace")
    with other.identity.acting_as(ADMIN):
        load(other, entry)

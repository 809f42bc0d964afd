"""This module gathers all that a host holds beside its jobs and its catalog, in one shape that one page can show.

A declared resource needs no code here. Nor does any other that is in the inventory, but only its name is then shown.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import get_args

from fake_databricks.account import Account
from fake_databricks.api.http.hosts import Host
from fake_databricks.api.pages.views.contents import FileReader
from fake_databricks.api.pages.visit import Visit
from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json, omit, without_empty
from fake_databricks.core.privileges import HeldPrivilege
from fake_databricks.hosted_metastore import HostedMetastore
from fake_databricks.iam.directory import Directory, Principal
from fake_databricks.resources.collection import Collection
from fake_databricks.resources.registry import Services
from fake_databricks.services.catalog.kinds import SecurableKind
from fake_databricks.services.files.blobs import Blobs
from fake_databricks.workspace import Workspace

_KEY_LENGTH = 16
_KINDS_OF_PRINCIPAL = {"Users": "user", "Groups": "group", "ServicePrincipals": "service principal"}
_PERMISSION_TYPES = {"directory": "directories", "notebook": "notebooks", "file": "files"}
_ON_OTHER_PAGES = {
    *get_args(SecurableKind),
    *("grant", "tag", "workspace binding", "access policy", "artifact allowlist", "classification config"),
    *("job", "principal", "group member", "role", "entitlement", "library", "secret acl", "secret"),
    "workspace assignment",
}
"""The page of a job, a securable, a principal, a cluster or a secret scope shows these kinds of the inventory."""


@dataclass(frozen=True)
class Holding:
    """A holding is one thing that a host holds."""

    kind: str
    id: str
    name: str
    document: Json
    more: Callable[[], Json] = dict
    """This gives further documents by their titles, such as its permissions. Only its own page needs them."""
    read: FileReader | None = None
    """A file or a notebook has this."""

    @property
    def slug(self) -> str:
        return slug_of(self.kind)

    @cached_property
    def key(self) -> str:
        """This stands for the id in an address. An id can be any text that a user chose."""
        return hashlib.sha256(self.id.encode(errors="surrogatepass")).hexdigest()[:_KEY_LENGTH]


def slug_of(kind: str) -> str:
    return kind.replace(" ", "-")


def holdings_of(visit: Visit, host: Host) -> dict[str, list[Holding]]:
    """Gives what a host holds by kind. The kinds are in alphabetical order."""
    return visit.remember(("holdings", host), partial(_gather, host))


def find_holding(visit: Visit, host: Host, kind: str, held_id: str) -> Holding | None:
    return next((held for held in holdings_of(visit, host).get(kind, ()) if held.id == held_id), None)


def _gather(host: Host) -> dict[str, list[Holding]]:
    by_kind: dict[str, list[Holding]] = {}
    for holding in _in_account(host) if isinstance(host, Account) else _in_workspace(host):
        by_kind.setdefault(holding.kind, []).append(holding)
    if isinstance(host, Workspace):
        covered = _ON_OTHER_PAGES | by_kind.keys()
        for kind, name in sorted(host.inventory()):
            if kind not in covered:
                by_kind.setdefault(kind, []).append(Holding(kind, name, name, {}))
    return dict(sorted(by_kind.items()))


def _in_account(account: Account) -> Iterator[Holding]:
    yield from _declared(account.services)
    yield from _principals(account.identity.directory)
    yield from _client_secrets(account)
    for rule_set in account.rule_sets.listing():
        yield Holding("rule set", rule_set["name"], rule_set["name"], rule_set)
    for hosted in account.metastores:
        yield from _in_metastore(hosted)


def _in_workspace(workspace: Workspace) -> Iterator[Holding]:
    yield from _declared(workspace.services, workspace)
    yield from _principals(workspace.identity.directory, workspace)
    yield from _secret_scopes(workspace)
    yield from _notifications(workspace)
    yield from _workspace_tree(workspace)
    yield from _privileges("permission", workspace.permissions.privileges())
    yield from _privileges("legacy grant", workspace.legacy_grants.privileges())
    for path in sorted(workspace.dbfs.files()):
        yield _stored_file("dbfs file", workspace.dbfs, path)
    for mount_point, source in sorted(workspace.mounts.sources.items()):
        yield Holding("mount", mount_point, mount_point, {"mount_point": mount_point, "source": source})
    for info, owner, creator in workspace.credentials.all():
        name = info.get("comment") or info["token_id"]
        yield Holding("token", info["token_id"], name, info | {"owner": owner, "creator": creator})
    for key, value in workspace.conf.values.items():
        yield Holding("workspace conf", key, key, {key: value})
    for query in reversed(workspace.past_queries):
        document = vars(query) | {"origin": query.origin._asdict()}
        yield Holding("sql statement", query.id, f"Statement {query.number + 1}", document)
    if hosted := workspace.account.metastores.assigned_to(workspace.id):
        yield from _in_metastore(hosted)


def _in_metastore(hosted: HostedMetastore) -> Iterator[Holding]:
    yield from _declared(hosted.services)
    policies = hosted.metastore.tag_policies
    for key in policies.names():
        yield Holding("tag policy", policies.get(key)["id"], key, policies.get(key))
    tree = hosted.metastore.tree
    for volume in tree.descendants(tree.root):
        if volume.kind == "volume":
            root = f"/Volumes/{'/'.join(tree.name_parts(volume))}"
            for path in sorted(hosted.volume_files.file_paths(volume.id)):
                held = _stored_file("volume file", hosted.volume_files.of(volume.id), path, root)
                yield replace(held, id=volume.id + path)  # Two metastores may have a file at the same path.


def _stored_file(kind: str, files: Blobs, path: str, root: str = "") -> Holding:
    blob = files.get(path)
    document = {"path": root + path, "file_size": blob.size, "modification_time": blob.modified}
    return Holding(kind, root + path, root + path, document, read=partial(files.read, path, 0))


def _workspace_tree(workspace: Workspace) -> Iterator[Holding]:
    def read(path: str, length: int) -> bytes:
        return workspace.files.find(path).content[:length]

    for kind, path in sorted(workspace.files.inventory()):
        full_path = f"/Workspace{path}"  # The tree takes this prefix off, and a folder may have the same name.
        status = workspace.files.status(full_path) | {"path": path}
        permissions = partial(_permissions, workspace, _PERMISSION_TYPES[kind], status["object_id"])
        reader = None if kind == "directory" else partial(read, full_path)
        yield Holding(kind, path, path, status, permissions, reader)


def _privileges(kind: str, privileges: Iterable[HeldPrivilege]) -> Iterator[Holding]:
    """The name says all that there is to say of one, so it has no document and no page."""
    for name in sorted(f"{held.principal} has {held.name} on {held.on}" for held in privileges):
        yield Holding(kind, name, name, {})


def _client_secrets(account: Account) -> Iterator[Holding]:
    directory = account.identity.directory
    for principal in directory.all():
        for secret in account.client_secrets.listing(principal.id):
            owner = directory.document(principal).get("displayName") or directory.name_of(principal)
            document = omit(secret, "secret_hash") | {"service_principal_id": principal.id}
            yield Holding("service principal secret", secret["id"], f"A secret of {owner}", document)


def _declared(services: Services, workspace: Workspace | None = None) -> Iterator[Holding]:
    for collection in services.collections.values():
        for document_id in collection.ids_with_trashed():
            document = collection.get(document_id)
            kind, name = collection.subject_of(document)
            more = partial(_more_of_declared, workspace, collection, document_id) if workspace else dict
            yield Holding(kind, document_id, name or document_id, document, more)


def _more_of_declared(workspace: Workspace, collection: Collection, document_id: str) -> Json:
    more: Json = {}
    if permission_type := collection.resource.permissions:
        object_id = collection.get(document_id).get(permission_type.id_field, document_id)
        more |= _permissions(workspace, permission_type.path, object_id)
    if collection.resource.name == "clusters":
        events = [event._asdict() for event in workspace.clusters.events(document_id)]
        more |= without_empty(Libraries=workspace.clusters.library_statuses(document_id), Events=events)
    if collection.resource.name == "dashboards":
        more |= without_empty(Published=workspace.published_dashboards.get(document_id))
    return more


def _permissions(workspace: Workspace, type_name: str, object_id: object) -> Json:
    try:
        return {"Permissions": workspace.permissions.show(type_name, str(object_id))}
    except ApiError:  # The API has none for it either, as for an object in the trash.
        return {}


def _principals(directory: Directory, workspace: Workspace | None = None) -> Iterator[Holding]:
    for principal in directory.all():
        kind = _KINDS_OF_PRINCIPAL[principal.kind]
        more = partial(_more_of_principal, workspace, directory, principal)
        yield Holding(kind, principal.id, directory.name_of(principal), directory.document(principal), more)


def _more_of_principal(workspace: Workspace | None, directory: Directory, principal: Principal) -> Json:
    def names_of(ids: list[str]) -> list[str]:
        return [directory.name_of(each) for each in map(directory.with_id, ids) if each]

    member_ids = directory.member_ids(principal.id) if principal.kind == "Groups" else []
    return without_empty(
        Groups=names_of(directory.group_ids_of(principal.id)),
        Members=names_of(member_ids),
        Assignment=workspace.identity.permissions_of(principal) if workspace else [],
    )


def _secret_scopes(workspace: Workspace) -> Iterator[Holding]:
    """The names of secrets come from the inventory, so that no value is ever read."""
    keys_by_scope: dict[str, list[str]] = {}
    for kind, name in sorted(workspace.secrets.inventory()):
        if kind == "secret":
            scope_id, _, key = name.rpartition("/")
            keys_by_scope.setdefault(scope_id, []).append(key)
    for described in workspace.secrets.list_scopes():
        if scope := workspace.secrets.scope_named(described["name"]):
            acls = [{"principal": principal, "permission": level} for principal, level in scope.acls.items()]
            document = described | {"keys": keys_by_scope.get(scope.id, []), "acls": acls}
            yield Holding("secret scope", scope.id, scope.name, document)


def _notifications(workspace: Workspace) -> Iterator[Holding]:
    notifications = workspace.notifications
    for destination in map(notifications.show, notifications.ids()):
        yield Holding("notification destination", destination["id"], destination.get("display_name", ""), destination)
    for number, email in enumerate(notifications.emails, start=1):
        yield Holding("sent email", str(number), f"{email.event} to {email.to}", email._asdict())
    for number, webhook in enumerate(notifications.webhooks, start=1):
        yield Holding("sent webhook", str(number), f"To {webhook.destination}", webhook._asdict())

"""This module loads existing users, service principals and groups, in SCIM's fields."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from fake_databricks.core.documents import Field
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, omit
from fake_databricks.core.typed_entries import refuse_misspelt_keys
from fake_databricks.iam.directory import NAME_FIELDS, WORKSPACE_GROUP_META, Directory, Principal, PrincipalKind
from fake_databricks.iam.identity import Identity, default_fields
from fake_databricks.iam.scim import Scim

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace

SERVICES: dict[str, PrincipalKind] = {"users": "Users", "service_principals": "ServicePrincipals", "groups": "Groups"}
_NAME_FIELDS_IN_PYTHON = {"userName": "user_name", "displayName": "display_name", "applicationId": "application_id"}
_KEYS = (*_NAME_FIELDS_IN_PYTHON, *_NAME_FIELDS_IN_PYTHON.values(), "entitlements", "roles", "members", "groups")


def add(kind: PrincipalKind, workspace: "Workspace", entry: Field) -> None:
    """A principal that the workspace or its account has anyway, such as `admins`, keeps its id and its name."""
    refuse_misspelt_keys(entry, _KEYS)
    directory = workspace.identity.directory
    name = _name_for(workspace.account.identity.directory, entry, kind)
    is_local_group = kind == "Groups" and entry["meta"]["resourceType"].text("") == "WorkspaceGroup"
    if is_local_group and not directory.named(name):
        _add_local_group(workspace, name, entry["id"])
    principal = directory.named(name) or _bring_in(workspace, kind, name, entry["id"])
    if principal.kind != kind:
        entry.fail(f"another kind of principal is named '{directory.name_of(principal)}'")
    workspace.account.existing_principals.add(name)
    fields = omit(_fields_in(entry), NAME_FIELDS[kind])
    workspace.scim.save(kind, workspace.scim.show(kind, principal.id) | fields, principal.id)


def add_to_account(kind: PrincipalKind, workspace: "Workspace", entry: Field) -> None:
    """Unity Catalog knows such a principal, and no workspace does until it is assigned."""
    refuse_misspelt_keys(entry, _KEYS)
    account = workspace.account.identity
    name = _name_for(account.directory, entry, kind)
    principal = account.directory.named(name)
    if principal is None:
        account.put_as_made_here(kind, name, _fields_in(entry), _unused_id(workspace, name, entry["id"]))
    elif principal.kind != kind:
        entry.fail(f"another kind of principal is named '{name}'")


def holds(kind: PrincipalKind, workspace: "Workspace", entry: Field) -> bool:
    return _knows(workspace.identity, kind, entry)


def account_holds(kind: PrincipalKind, workspace: "Workspace", entry: Field) -> bool:
    return _knows(workspace.account.identity, kind, entry)


def _knows(identity: Identity, kind: PrincipalKind, entry: Field) -> bool:
    """A principal of any kind counts, since they share their names and their ids."""
    if entry["id"]:
        return identity.directory.with_id(entry["id"].text()) is not None
    written = _either_spelling(entry, NAME_FIELDS[kind]) or _either_spelling(entry, "displayName")
    return identity.exists(_name_for(identity.directory, entry, kind)) or identity.exists(written.text())


def names_by_id(existing: Mapping[str, Sequence[Field]]) -> dict[str, str]:
    """Gives the name of each principal by the id that the file gives it."""
    return {
        entry["id"].text(): _name_in(entry, kind)
        for service, kind in SERVICES.items()
        for entry in (*existing.get(f"account.{service}", ()), *existing.get(service, ()))
        if entry["id"]
    }


def add_members(names: Mapping[str, str], workspace: "Workspace", group: Field) -> None:
    """A member's `value` is the id that the file gives it, or else its name."""
    members = _members_of(group, names, workspace.identity.directory)
    _add_to(workspace, _loaded(workspace, "Groups", group), members)


def add_members_in_account(names: Mapping[str, str], workspace: "Workspace", group: Field) -> None:
    directory = workspace.account.identity.directory
    own = directory.named(_name_in(group, "Groups"))
    assert own
    _patch_members(workspace.account.scim, own, _members_of(group, names, directory))


def _members_of(group: Field, names: Mapping[str, str], directory: Directory) -> list[Principal]:
    members = []
    for member in group["members"]:
        value = member["value"].text()
        principal = directory.named(names.get(value, value)) or directory.with_id(value)
        if principal is None:
            member["value"].fail(f"no principal has the id or the name '{value}'; list it, or take it out")
        members.append(principal)
    return members


def _loaded(workspace: "Workspace", kind: PrincipalKind, entry: Field) -> Principal:
    """Finds the principal of an entry that `add` has dealt with."""
    directory = workspace.identity.directory
    name = _name_for(workspace.account.identity.directory, entry, kind)
    principal = directory.named(name) or directory.with_id(entry["id"].text(""))
    assert principal
    return principal


def join_groups(kind: PrincipalKind, names: Mapping[str, str], workspace: "Workspace", entry: Field) -> None:
    """A group that the file does not list comes with its member, by its `display`."""
    directory = workspace.identity.directory
    member = _loaded(workspace, kind, entry)
    for listed in entry["groups"]:
        if listed["type"].text("direct") != "direct":
            continue
        value = listed["value"].text("")
        name = names.get(value) or listed["display"].text(value)
        group = directory.named(name)
        if group is None and not listed["display"]:
            group = directory.with_id(value)
        if group is None:
            group = _bring_in(workspace, "Groups", listed["display"].text(), listed["value"])
        if group.kind != "Groups":
            listed.fail(f"'{name}' is no group")
        _add_to(workspace, group, [member])


def add_rule_set(workspace: "Workspace", entry: Field) -> None:
    """An entry has the `name` and the `grant_rules` of a rule set, which says who has a role on a principal."""
    name = entry["name"].text()
    rules = [
        {"role": rule["role"].text(), "principals": list(rule["principals"].texts())} for rule in entry["grant_rules"]
    ]
    rule_sets = workspace.account.rule_sets
    etag = rule_sets.get(workspace.identity, name)["etag"]
    rule_sets.update(workspace.identity, name, {"name": name, "etag": etag, "grant_rules": rules})


def _add_to(workspace: "Workspace", group: Principal, members: list[Principal]) -> None:
    if workspace.account.identity.was_made_here(group.id):  # The workspace only follows such a group.
        _patch_members(workspace.account.scim, group, members)
    else:
        _patch_members(workspace.scim, group, members)


def _patch_members(scim: Scim, group: Principal, members: list[Principal]) -> None:
    if members:
        values = [{"value": member.id} for member in members]
        scim.patch("Groups", group.id, [{"op": "add", "path": "members", "value": values}])


def _bring_in(workspace: "Workspace", kind: PrincipalKind, name: str, id_field: Field) -> Principal:
    """Assigns the account's principal of this name or id to the workspace, and first makes it if there is none."""
    account = workspace.account.identity
    principal = account.directory.named(name)
    if principal is None and not workspace.identity.directory.with_id(id_field.text("")):
        principal = account.directory.with_id(id_field.text(""))
    if principal is None:
        principal = Principal(kind, _unused_id(workspace, name, id_field))
        account.put(kind, name, {}, principal.id)
    workspace.identity.assign(principal, ["USER"])
    return principal


def _add_local_group(workspace: "Workspace", name: str, id_field: Field) -> None:
    """The account does not know such a group, so no grant can name it."""
    group = Principal("Groups", _unused_id(workspace, name, id_field))
    document = default_fields("Groups", name) | {"id": group.id, "displayName": name, "meta": WORKSPACE_GROUP_META}
    workspace.identity.directory.write(group, document)


def _unused_id(workspace: "Workspace", name: str, id_field: Field) -> str:
    account = workspace.account.identity
    principal_id = str(id_field.integer(least=1)) if id_field else account.new_id(name)
    if account.directory.with_id(principal_id) or workspace.identity.directory.with_id(principal_id):
        id_field.fail("is given twice")
    return principal_id


def _name_for(directory: Directory, entry: Field, kind: PrincipalKind) -> str:
    """A service principal that is listed by its display name alone is the one of that name, if there is one."""
    if _lacks_application_id(entry, kind):
        display_name = _either_spelling(entry, "displayName").text()
        for document in directory.documents[kind].values():
            if document.get("displayName") == display_name and entry["id"].text(document["id"]) == document["id"]:
                return str(document["applicationId"])
    return _name_in(entry, kind)


def _lacks_application_id(entry: Field, kind: PrincipalKind) -> bool:
    if kind != "ServicePrincipals" or _either_spelling(entry, "applicationId"):
        return False
    return bool(_either_spelling(entry, "displayName"))


def _name_in(entry: Field, kind: PrincipalKind) -> str:
    if _lacks_application_id(entry, kind):  # With no earlier draws, the same entry always gives the same id.
        return Ids({}).uuid("existing application", _either_spelling(entry, "displayName").text(), entry["id"].text(""))
    name = _either_spelling(entry, NAME_FIELDS[kind]).text()
    return name.lower() if kind == "Users" else name


def _fields_in(entry: Field) -> Json:
    fields: Json = {}
    if display_name := _either_spelling(entry, "displayName"):
        fields["displayName"] = display_name.text()
    if entry["externalId"]:
        fields["externalId"] = entry["externalId"].text()
    if entry["active"]:
        fields["active"] = entry["active"].flag()
    for name in ("entitlements", "roles"):
        if entry[name]:
            fields[name] = [{"value": each["value"].text()} for each in entry[name]]
    return fields


def _either_spelling(entry: Field, name: str) -> Field:
    """SCIM alone spells its fields in another way than the SDK and the provider do."""
    in_python = entry[_NAME_FIELDS_IN_PYTHON[name]]
    return in_python if in_python and not entry[name] else entry[name]

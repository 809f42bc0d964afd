"""This module reads users, service principals and groups, and adds those that other entries name."""

import re
from collections.abc import Iterator

from fake_databricks.capture.fields import kept_fields
from fake_databricks.capture.gaps import GapKind
from fake_databricks.capture.survey import Survey, with_progress
from fake_databricks.core.json_objects import Json
from fake_databricks.existing.principals import SERVICES
from fake_databricks.existing.securables import KINDS
from fake_databricks.iam.directory import NAME_FIELDS
from fake_databricks.iam.identity import ACCOUNT_USERS, ACL_FIELDS, ADMINS, ENTITLEMENTS, WORKSPACE_USERS
from fake_databricks.services.catalog.metastore import SYSTEM_OWNER

_APPLICATION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def is_admin(caller: Json) -> bool:
    return any(group.get("display") == ADMINS for group in caller.get("groups", ()))


def read_principals(survey: Survey, caller: Json) -> None:
    for service, kind in with_progress("principals", SERVICES.items()):
        survey.take(service, (each for each in survey.reader.principals(kind) if each.get(NAME_FIELDS[kind])))
    _add_caller(survey, caller)
    _drop_unknown_entitlements(survey)
    _drop_unseen_members(survey)


def _add_caller(survey: Survey, caller: Json) -> None:
    """Whoever may list nobody still sees their own entitlements and groups."""
    name = caller["userName"]
    service = "service_principals" if _APPLICATION_ID.fullmatch(name) else "users"
    entry = kept_fields(service, caller | {"applicationId": name})
    if groups := [each for each in caller.get("groups", ()) if each.get("value") and each.get("display")]:
        entry["groups"] = [
            {"value": each["value"], "display": each["display"], "type": each.get("type", "direct")} for each in groups
        ]
    survey.existing[service] = [entry, *(each for each in survey.existing[service] if each["id"] != caller["id"])]


def _drop_unknown_entitlements(survey: Survey) -> None:
    for service in SERVICES:
        for entry in survey.existing[service]:
            for entitlement in list(entry.get("entitlements", ())):
                if entitlement.get("value") not in ENTITLEMENTS:
                    survey.gaps.add(GapKind.NOT_LOADABLE, "entitlements", entitlement.get("value", ""))
                    entry["entitlements"].remove(entitlement)


def _drop_unseen_members(survey: Survey) -> None:
    """A group gives only the id of a member, which is too little to make one of."""
    ids = {entry["id"] for service in SERVICES for entry in survey.existing[service]}
    for group in survey.existing["groups"]:
        seen = [member for member in group.get("members", ()) if member.get("value") in ids]
        if len(seen) < len(group.get("members", ())):
            survey.gaps.add(GapKind.NOT_LOADABLE, "members that were not listed, of the groups", group["displayName"])
            group["members"] = seen


def add_named_principals(survey: Survey) -> None:
    """Adds whoever is in no listing, but owns a securable or is in an ACL or a grant."""
    known = {ADMINS, WORKSPACE_USERS, ACCOUNT_USERS}
    for service, kind in SERVICES.items():
        for entry in survey.existing[service]:
            known.add(_comparable(entry.get(NAME_FIELDS[kind], "")))
            known.update(group["display"] for group in entry.get("groups", ()) if group["type"] == "direct")

    def add(service: str, name: str, *, is_in_workspace: bool) -> None:
        if _comparable(name) in known:
            return
        known.add(_comparable(name))
        key = service if is_in_workspace else f"account.{service}"
        survey.existing[key].append({NAME_FIELDS[SERVICES[service]]: name})
        survey.gaps.add(GapKind.NAME_ONLY, key, name)

    for service, name in _holders_of_permissions(survey):
        add(service, name, is_in_workspace=True)
    for name in _owners_and_grantees(survey):
        service = _service_by_name(name)
        # Unity Catalog also knows the account's principals that are not in this workspace.
        add(service, name, is_in_workspace=(service, "") not in survey.fully_listed)


def _owners_and_grantees(survey: Survey) -> Iterator[str]:
    for service in KINDS:
        for securable in survey.existing[service]:
            if securable.get("owner", SYSTEM_OWNER) != SYSTEM_OWNER:
                yield securable["owner"]
    for grants in survey.existing["grants"]:
        for assignment in grants["privilege_assignments"]:
            yield assignment["principal"]


def _holders_of_permissions(survey: Survey) -> Iterator[tuple[str, str]]:
    """Gives the service and the name of each."""
    for permissions in survey.existing["permissions"]:
        for holder in permissions["access_control_list"]:
            for service, kind in SERVICES.items():
                if name := holder.get(ACL_FIELDS[kind]):
                    yield service, name
    for entry in survey.existing["secrets"]:
        if name := entry.get("principal"):
            yield _service_by_name(name), name


def _service_by_name(name: str) -> str:
    if _APPLICATION_ID.fullmatch(name):
        return "service_principals"
    return "users" if "@" in name else "groups"


def _comparable(name: str) -> str:
    return name.lower() if "@" in name else name

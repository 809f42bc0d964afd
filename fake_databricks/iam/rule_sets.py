"""This module holds rule sets, which give principals roles on the account and on the objects that it owns."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fake_databricks.core.errors import ApiError, InvalidParameter, NotFound
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.core.judge import Judge
from fake_databricks.core.privileges import HeldPrivilege
from fake_databricks.core.rules import Rule, Subject, documented
from fake_databricks.core.state import State
from fake_databricks.iam.account_identity import AccountIdentity
from fake_databricks.iam.directory import Principal, PrincipalKind
from fake_databricks.iam.identity import MANAGES_IDENTITIES, Identity

_GROUP_ROLES = ("group.manager", "group.assumer")
_PRINCIPAL_ROLES = ("servicePrincipal.manager", "servicePrincipal.user")
_TAG_POLICY_ROLES = ("tagPolicy.manager", "tagPolicy.assigner")
_BUDGET_POLICY_ROLES = ("budgetPolicy.manager", "budgetPolicy.user")
_ROLES_BY_COLLECTION = {
    "groups": _GROUP_ROLES,
    "servicePrincipals": _PRINCIPAL_ROLES,
    "tagPolicies": _TAG_POLICY_ROLES,
    "budgetPolicies": _BUDGET_POLICY_ROLES,
    # A role on the account holds for every object of its kind.
    "": (
        *("marketplace.admin", "billing.admin", "tagPolicy.creator", "group.manager"),
        *_PRINCIPAL_ROLES,
        *_TAG_POLICY_ROLES,
        *_BUDGET_POLICY_ROLES,
    ),
}
"""The roles that can be given on each kind of resource. The first is the one that manages it."""
_KINDS_BY_COLLECTION: dict[str, PrincipalKind] = {
    "users": "Users",
    "groups": "Groups",
    "servicePrincipals": "ServicePrincipals",
}
_TITLES_BY_COLLECTION = {
    "groups": "group",
    "servicePrincipals": "service principal",
    "tagPolicies": "tag policy",
    "budgetPolicies": "budget policy",
    "": "account",
}
_RESOURCE = re.compile(r"accounts/[^/]+(?:/(?P<collection>\w+)/(?P<name>[^/]+))?")
_DEFAULT_RULE_SET = "/ruleSets/default"
_ETAG_BYTES = 24

FRESH_ETAG = Rule(
    "rule-set-etag",
    "An update of a rule set names that rule set, and has the etag of its present rules.",
    documented("SDK, iam.RuleSetUpdateRequest"),
    "Read the rule set, and send its name and etag back.",
)
ASSIGNABLE_ROLE = Rule(
    "rule-set-role",
    "A rule set gives only the roles that its kind of resource has.",
    documented("The provider's access_control_rule_set.md"),
    "Choose one of the resource's `assignable-roles`.",
)


class _Resource(NamedTuple):
    """This is what a rule set is attached to. Both fields are empty for the account itself."""

    collection: str
    id: str


_ACCOUNT = _Resource("", "")


@dataclass(frozen=True)
class _GrantRule:
    role: str
    principal_ids: tuple[str, ...]


@dataclass(frozen=True)
class _RuleSet:
    name: str
    version: int = 0
    rules: tuple[_GrantRule, ...] = ()


class RuleSets:
    """This serves the Account Access Control API. `policy_exists` is given a collection of policies and an id."""

    def __init__(
        self, state: State, identity: AccountIdentity, policy_exists: Callable[[str, str], bool], judge: Judge
    ) -> None:
        self._judge = judge
        self._identity = identity
        self._policy_exists = policy_exists
        self._rule_sets = state.table("rule sets", tuple[str, str], _RuleSet)

    def assignable_roles(self, resource_name: str) -> list[Json]:
        return [{"name": role} for role in _roles_on(self._find(resource_name))]

    def get(self, host: Identity, name: str) -> Json:
        resource = self._resource_of(name)
        self._require_manager(host, resource)
        return self._describe(name, resource)

    def update(self, host: Identity, name: str, request: Json) -> Json:
        """Replaces all the rules, if the request has the etag of the present ones."""
        resource = self._resource_of(name)
        self._require_manager(host, resource)
        subject = Subject("rule set", name)
        if required(request, "name", "rule_set.") != name:
            self._judge.broken(FRESH_ETAG, "rule_set.name must be the name of the request.", subject)
        version = self._stored(resource).version
        if required(request, "etag", "rule_set.") != _etag(resource, version):
            message = f"Conflict with another RuleSet operation on {name}: read it again for its etag."
            self._judge.broken(FRESH_ETAG, ApiError(message, code="RESOURCE_CONFLICT", status=409), subject)
        rules = tuple(self._read_rule(resource, rule, subject) for rule in request.get("grant_rules", ()))
        self._rule_sets[resource.collection, resource.id] = _RuleSet(name, version + 1, rules)
        return self._describe(name, resource)

    def manages_service_principal(self, principal_id: str) -> bool:
        return self._has_manager_role(_Resource("servicePrincipals", principal_id))

    def has_role(self, collection: str, resource_id: str, *roles: str) -> bool:
        """Says whether the caller was given one of these roles, such as `group.manager`, here or on the account."""
        for rule in (*self._stored(_Resource(collection, resource_id)).rules, *self._stored(_ACCOUNT).rules):
            if rule.role.removeprefix("roles/") in roles:
                names = [self._identity.directory.name_of(principal) for principal in self._principals_of(rule)]
                if any(self._identity.acts_as(name) for name in names):
                    return True
        return False

    def forget(self, principal_id: str) -> None:
        """Discards the rule set of a principal that was deleted."""
        for collection in _KINDS_BY_COLLECTION:
            self._rule_sets.pop((collection, principal_id), None)

    def listing(self) -> list[Json]:
        """Describes each rule set that has rules. It checks no permission."""
        return [
            self._describe(rule_set.name, _Resource(*key))
            for key, rule_set in self._rule_sets.items()
            if rule_set.rules
        ]

    def inventory(self) -> Iterator[tuple[str, str]]:
        return (("rule set", rule_set.name) for rule_set in self._rule_sets.values() if rule_set.rules)

    def privileges(self) -> Iterator[HeldPrivilege]:
        directory = self._identity.directory
        for (collection, resource_id), rule_set in self._rule_sets.items():
            name = rule_set.name.removesuffix(_DEFAULT_RULE_SET).rpartition("/")[2]
            if collection == "groups" and (group := directory.with_id(resource_id)):
                name = directory.name_of(group)
            subject = Subject(_TITLES_BY_COLLECTION[collection], name if collection else "")
            for rule in rule_set.rules:
                for holder in filter(None, map(directory.with_id, rule.principal_ids)):
                    yield HeldPrivilege(directory.name_of(holder), rule.role, subject, resource_id)

    def _stored(self, resource: _Resource) -> _RuleSet:
        return self._rule_sets.get(resource) or _RuleSet("")

    def _resource_of(self, rule_set_name: str) -> _Resource:
        if not rule_set_name.endswith(_DEFAULT_RULE_SET):
            raise InvalidParameter(f"Invalid rule set name {rule_set_name}: it must end in {_DEFAULT_RULE_SET}.")
        return self._find(rule_set_name.removesuffix(_DEFAULT_RULE_SET))

    def _find(self, resource_name: str) -> _Resource:
        parts = _RESOURCE.fullmatch(resource_name)
        if not parts or (parts["collection"] or "") not in _ROLES_BY_COLLECTION:
            raise InvalidParameter(f"Invalid resource name {resource_name}.")
        collection = parts["collection"]
        if not collection:
            return _ACCOUNT
        resource_id = self._id_of(collection, parts["name"])
        if resource_id is None:
            raise NotFound(f"Resource {resource_name} does not exist.", code="NOT_FOUND")
        return _Resource(collection, resource_id)

    def _id_of(self, collection: str, name: str) -> str | None:
        """A resource's name has a service principal's application id, and the id of anything else."""
        if collection == "servicePrincipals":
            principal = self._identity.directory.named(name)
            return principal.id if principal and principal.kind == "ServicePrincipals" else None
        if collection == "groups":
            return name if name in self._identity.principals["Groups"] else None
        return name if self._policy_exists(collection, name) else None

    def _require_manager(self, host: Identity, resource: _Resource) -> None:
        """A workspace's admin manages all but the account's own rule set."""
        is_workspace_admins = resource != _ACCOUNT and host.is_admin
        if not (self._identity.is_admin or is_workspace_admins or self._has_manager_role(resource)):
            problem = f"{self._identity.caller} is not authorized to manage this rule set."
            self._judge.broken(MANAGES_IDENTITIES, problem)

    def _has_manager_role(self, resource: _Resource) -> bool:
        if resource == _ACCOUNT:
            return False
        return self.has_role(resource.collection, resource.id, _ROLES_BY_COLLECTION[resource.collection][0])

    def _read_rule(self, resource: _Resource, rule: Json, subject: Subject) -> _GrantRule:
        role = required(rule, "role", "rule_set.grant_rules.")
        if role not in _roles_on(resource):
            self._judge.broken(ASSIGNABLE_ROLE, f"Role {role} is not assignable on this resource.", subject)
        principal_ids = [self._read_principal(text).id for text in rule.get("principals", ())]
        return _GrantRule(role, tuple(dict.fromkeys(principal_ids)))

    def _read_principal(self, text: str) -> Principal:
        collection, _, name = text.partition("/")
        if collection not in _KINDS_BY_COLLECTION:
            raise InvalidParameter(f"Principal {text} must start with users/, groups/ or servicePrincipals/.")
        principal = self._identity.directory.named(name.lower() if collection == "users" else name)
        if principal is None or principal.kind != _KINDS_BY_COLLECTION[collection]:
            raise InvalidParameter(f"Principal {text} was not found in the account.")
        return principal

    def _principals_of(self, rule: _GrantRule) -> list[Principal]:
        """A principal that was deleted loses its roles."""
        found = [self._identity.directory.with_id(principal_id) for principal_id in rule.principal_ids]
        return [principal for principal in found if principal]

    def _describe(self, name: str, resource: _Resource) -> Json:
        stored = self._stored(resource)
        rules = []
        for rule in stored.rules:
            if principals := [self._principal_text(principal) for principal in self._principals_of(rule)]:
                rules.append({"role": rule.role, "principals": principals})
        return without_empty(name=name, etag=_etag(resource, stored.version), grant_rules=rules)

    def _principal_text(self, principal: Principal) -> str:
        [collection] = [name for name, kind in _KINDS_BY_COLLECTION.items() if kind == principal.kind]
        return f"{collection}/{self._identity.directory.name_of(principal)}"


def _roles_on(resource: _Resource) -> list[str]:
    return [f"roles/{role}" for role in _ROLES_BY_COLLECTION[resource.collection]]


def _etag(resource: _Resource, version: int) -> str:
    digest = hashlib.sha256(ascii((*resource, version)).encode()).digest()
    return base64.b64encode(digest[:_ETAG_BYTES]).decode()

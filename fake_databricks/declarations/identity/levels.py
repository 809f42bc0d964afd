"""This module has what the identity API shares between its two levels.

A workspace passes each call on to its account, so one function serves both.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from fake_databricks.account import Account
from fake_databricks.core.errors import ApiError, NotFound, NotServed
from fake_databricks.core.json_objects import Json
from fake_databricks.declarations.accounts import at_path
from fake_databricks.iam.directory import Principal
from fake_databricks.iam.scim import Scim
from fake_databricks.iam.scim_errors import ScimError
from fake_databricks.resources.call import ACCOUNT_ID, Call
from fake_databricks.resources.declaration import Function, Scope, Service

ROOT = "/api/2.0/identity"
PRINCIPAL_TYPES = {"Users": "USER", "Groups": "GROUP", "ServicePrincipals": "SERVICE_PRINCIPAL"}
_CODES_BY_STATUS = {403: "PERMISSION_DENIED", 404: "RESOURCE_DOES_NOT_EXIST", 409: "RESOURCE_ALREADY_EXISTS"}
_SET_BY_THE_SERVICE = (
    "name",
    "parent",
    "user_id",
    "group_id",
    "service_principal_id",
    "principal_id",
    "principal_type",
    "workspace_id",
    "effective_entitlements",
    "membership_source",
    "assignment_type",
)


class IdentityRoute(NamedTuple):
    """This is one call of both levels."""

    path: str
    """What follows the account in its path."""
    function: Function


def no_effect_of(*more: str) -> dict[str, str]:
    return dict.fromkeys((*_SET_BY_THE_SERVICE, *more), "The service sets it, and a client may send it back.")


def at_both_levels(
    name: str, routes: Mapping[str, IdentityRoute], *, within: str = "", ignored: tuple[str, ...] = ()
) -> tuple[Service, Service]:
    """`routes` are by the account's method. `within` is the part of the account's paths that a workspace's lack."""
    account_root = f"{ROOT}/accounts/{{account_id}}{within}"
    of_account = Service(
        sdk="account.iam_v2",
        name=f"account.iam_v2.{name}",
        scope=Scope.ACCOUNT,
        functions={method: route.function for method, route in routes.items()},
        own_operations=tuple(
            at_path(f"account.iam_v2.{method}", account_root + route.path) for method, route in routes.items()
        ),
        no_effect=no_effect_of(*ignored),
    )
    of_workspace = Service(
        sdk="workspace_iam_v2",
        name=f"workspace_iam_v2.{name}",
        scope=Scope.ACCOUNT,
        functions={f"{method}_proxy": route.function for method, route in routes.items()},
        own_operations=tuple(
            at_path(f"workspace_iam_v2.{method}_proxy", ROOT + route.path) for method, route in routes.items()
        ),
        no_effect=no_effect_of(*ignored),
    )
    return of_account, of_workspace


def account_id_of(call: Call[Any]) -> str:
    return str(call.arguments[ACCOUNT_ID] if isinstance(call.host, Account) else call.host.account.id)


def resource_name(call: Call[Any], path: str) -> str:
    return f"accounts/{account_id_of(call)}/{path}" if isinstance(call.host, Account) else path


def find_principal(call: Call[Any], principal_id: object) -> Principal:
    principal: Principal | None = call.host.account.identity.directory.with_id(str(principal_id))
    if principal is None:
        raise NotFound(f"Principal {principal_id} does not exist.")
    return principal


def document_of(call: Call[Any], principal: Principal) -> Json:
    document: Json = call.host.account.identity.directory.document(principal)
    return document


def status_of(document: Json) -> str:
    return "ACTIVE" if document.get("active", True) else "INACTIVE"


@contextmanager
def account_scim(call: Call[Any]) -> Iterator[Scim]:
    """Gives the account's SCIM service for a write, with its refusals in the form that the other APIs have."""
    account = call.host.account
    if call.host.identity.is_admin and not account.identity.is_admin:
        raise NotServed(f"{call.operation.name} for an admin of the workspace who is no admin of the account")
    try:
        yield account.scim
    except ScimError as error:
        code = _CODES_BY_STATUS.get(error.status, "INVALID_PARAMETER_VALUE")
        raise ApiError(str(error), code=code, status=error.status) from None

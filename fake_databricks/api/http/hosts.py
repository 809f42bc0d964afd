"""This module works out whether a request is for the account or for a workspace, and refuses it on the wrong host."""

import re
from wsgiref.types import WSGIEnvironment

from fake_databricks.account import ACCOUNT_HOST, Account
from fake_databricks.core.errors import ApiError, NotFound
from fake_databricks.workspace import Workspace

Host = Account | Workspace
"""A host is what one port serves."""

HOST_KEY = "fake_databricks.host"
"""This key of the WSGI environment holds a workspace's id, or `ACCOUNT_HOST`. Without it, the app's host is meant."""

# Two kinds of a workspace's routes have `accounts` in their path, and no account id after it.
_ACCOUNT_PATH = re.compile(
    r"/(?:api/[0-9.]+/(?:preview/|identity/)?|api/[a-z-]+/v[0-9]/|oidc/)accounts/(?!access-control/|servicePrincipals/)[^/]+/"
)
_WORKSPACE_HEADERS = ("HTTP_X_DATABRICKS_WORKSPACE_ID", "HTTP_X_DATABRICKS_ORG_ID")
_WORKSPACE_PREFIXES = ("/api/", "/sql/", "/downloads/")
_API_PREFIX = re.compile(r"^/api/[0-9.]+")


def is_account_path(path: str) -> bool:
    return "/accounts/" in path and _ACCOUNT_PATH.match(path) is not None


def host_of(own: Host, environ: WSGIEnvironment, path: str) -> tuple[Host, ApiError | None]:
    """Gives the host that a request is for, and the refusal if that host does not have the request's path."""
    host = own
    if (host_id := environ.get(HOST_KEY)) is not None:
        account = own.account
        if host_id != ACCOUNT_HOST and host_id not in account.workspaces:
            return account, no_such_workspace(host_id)
        host = account.workspaces.get(host_id, account)

    if isinstance(host, Workspace):
        return host, _not_a_workspace_route(environ, path) if is_account_path(path) else None
    if is_account_path(path) or not path.startswith(_WORKSPACE_PREFIXES):
        return host, None
    return _workspace_by_header(host, environ)


def _workspace_by_header(account: Account, environ: WSGIEnvironment) -> tuple[Host, ApiError | None]:
    """An SDK that cannot tell a workspace's host from the account's sends the call to the account, with its id."""
    for header in _WORKSPACE_HEADERS:
        if workspace_id := environ.get(header):
            try:
                return account.workspace(workspace_id), None
            except NotFound:
                return account, no_such_workspace(workspace_id)
    return account, ApiError("Unable to load OAuth Config: this is a workspace's API, and the host is the account's.")


def _not_a_workspace_route(environ: WSGIEnvironment, path: str) -> ApiError:
    route = f"{environ['REQUEST_METHOD']} {_API_PREFIX.sub('', path)}"
    message = f"No API found for '{route}': this is the account's API, and the host is a workspace's."
    return NotFound(message, code="ENDPOINT_NOT_FOUND")


def no_such_workspace(workspace_id: object) -> ApiError:
    return ApiError(f"Invalid Org: workspace {workspace_id} does not exist.")

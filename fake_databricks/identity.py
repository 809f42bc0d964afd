"""Who exists in the workspace, and who may call it."""

from fake_databricks.control.workspace_file import Settings
from fake_databricks.errors import NotFound, Unauthenticated
from fake_databricks.ids import Ids
from fake_databricks.shapes import Json

WORKSPACE_ID = 1234567890123456
ADMIN = "admin@example.com"
_TOKEN_SECONDS = 3600


class Identity:
    def __init__(self, settings: Settings, ids: Ids) -> None:
        self._settings = settings
        self._ids = ids
        self._open = not settings.tokens and not settings.oauth_clients
        self._tokens = set(settings.tokens)
        self._users = {ADMIN, *(user.lower() for user in settings.users)}
        self._others = {"account users", *settings.groups, *settings.service_principals}
        self._admin_id = str(ids.number("user", ADMIN))

    def authenticate(self, token: str | None) -> None:
        if not token:
            raise Unauthenticated("Credential was not sent or was of an unsupported type for this API.")
        if not self._open and token not in self._tokens:
            raise Unauthenticated("Invalid access token.")

    def issue_token(self, client_id: str, secret: str) -> Json:
        if not client_id or not secret or not (self._open or self._settings.oauth_clients.get(client_id) == secret):
            raise Unauthenticated("Client authentication failed")
        token = "fake-oauth-" + self._ids.uuid("token", client_id, secret)
        self._tokens.add(token)
        return {"access_token": token, "token_type": "Bearer", "expires_in": _TOKEN_SECONDS, "scope": "all-apis"}

    def principal(self, name: str) -> str:
        """The name as the service stores it: e-mail addresses match in any case, groups do not."""
        if name.lower() in self._users:
            return name.lower()
        if name in self._others:
            return name
        raise NotFound(f"Could not find principal with name {name}.", code="PRINCIPAL_DOES_NOT_EXIST")

    def me(self) -> Json:
        return {
            "schemas": ["urn:ietf:params:scim:schemas:core:2.0:User"],
            "id": self._admin_id,
            "userName": ADMIN,
            "displayName": "Admin",
            "active": True,
            "emails": [{"type": "work", "value": ADMIN, "primary": True}],
            "groups": [{"display": "admins", "type": "direct"}],
        }

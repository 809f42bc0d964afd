"""This module declares the published OAuth applications that an account has enabled.

Databricks has more than the few that are listed here, so one that we do not know can be enabled too.
"""

from fake_databricks.account import Account
from fake_databricks.core.errors import AlreadyExists
from fake_databricks.core.json_objects import Json
from fake_databricks.declarations.accounts import caller_id
from fake_databricks.declarations.oauth.token_lifetimes import has_sound_lifetimes
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Resource, Scope, Service

_NAMES_BY_APP_ID = {"power-bi": "Power BI", "tableau-desktop": "Tableau Desktop"}


def _with_name_and_creator(call: Call[Account], integration: Json) -> Json:
    app_id = integration.get("app_id", "")
    return {"name": _NAMES_BY_APP_ID.get(app_id, app_id), "created_by": caller_id(call)} | integration


def _list_published(call: Call[Account]) -> list[Json]:
    return [{"app_id": app_id, "client_id": app_id, "name": name} for app_id, name in _NAMES_BY_APP_ID.items()]


PUBLISHED_APPS = Service(sdk="account.o_auth_published_apps", scope=Scope.ACCOUNT, functions={"list": _list_published})
ENABLED_APPS = Resource(
    sdk="account.published_app_integration",
    scope=Scope.ACCOUNT,
    title="Published app integration",
    inventory_kind="published app integration",
    id=Id("integration_id", "uuid"),
    name_field="app_id",
    has_unique_names=True,
    required=("app_id",),
    set_on_create=lambda revision: {"create_time": revision.timestamp},
    rules=(has_sound_lifetimes,),
    prepare=_with_name_and_creator,
    duplicate_error=AlreadyExists,
    example=Example(
        {"app_id": "power-bi"},
        change={"token_access_policy": {"access_token_ttl_in_minutes": 30, "refresh_token_ttl_in_minutes": 600}},
    ),
)

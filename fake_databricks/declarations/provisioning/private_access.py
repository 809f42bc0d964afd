"""This module declares private access settings. They are stored, and keep no caller out."""

from fake_databricks.declarations.accounts import with_account_id
from fake_databricks.resources.declaration import Example, Id, Methods, Resource, Scope

PRIVATE_ACCESS = Resource(
    sdk="account.private_access",
    scope=Scope.ACCOUNT,
    title="Private access settings",
    inventory_kind="private access settings",
    methods=Methods(update="replace"),
    id=Id("private_access_settings_id", "uuid"),
    name_field="private_access_settings_name",
    required=("private_access_settings_name", "region"),
    defaults={"private_access_level": "ACCOUNT", "public_access_enabled": False},
    show=with_account_id,
    terraform={"databricks_mws_private_access_settings": "{private_access_settings_id}"},
    example=Example(
        {"private_access_settings_name": "private", "region": "eu-west-1"}, change={"public_access_enabled": True}
    ),
)

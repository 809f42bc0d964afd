"""This module names the kinds of securable, and says how names, fields and errors differ between them."""

from typing import Literal

from fake_databricks.core.errors import AlreadyExists, NotFound

SecurableKind = Literal[
    "metastore",
    "catalog",
    "schema",
    "table",
    "volume",
    "function",
    "model",
    "secret",
    "model_service",
    "model_provider_service",
    "mcp_service",
    "storage_credential",
    "service_credential",
    "external_location",
    "connection",
    "external_metadata",
    "share",
    "recipient",
    "provider",
]
"""A view is of the kind `table`. These texts seed ids and stand in the inventory, so they must never change."""

CREDENTIAL_KINDS: tuple[SecurableKind, ...] = ("storage_credential", "service_credential")
GATEWAY_KINDS: tuple[SecurableKind, ...] = ("model_service", "model_provider_service", "mcp_service")
_IN_A_SCHEMA: tuple[SecurableKind, ...] = ("table", "volume", "function", "model", "secret", *GATEWAY_KINDS)
_WITH_GENERAL_ERROR_CODES: tuple[SecurableKind, ...] = ("volume", "secret", "external_metadata", *GATEWAY_KINDS)

CONTAINER_FIELDS = ("comment", "properties", "custom_max_retention_hours")
_UPDATABLE_CONTAINER_FIELDS = (*CONTAINER_FIELDS, "owner", "new_name", "enable_predictive_optimization")
UPDATABLE_FIELDS: dict[SecurableKind, tuple[str, ...]] = {
    "catalog": (*_UPDATABLE_CONTAINER_FIELDS, "options", "isolation_mode", "managed_encryption_settings"),
    "schema": (*_UPDATABLE_CONTAINER_FIELDS, "secret_storage"),
    "table": ("owner",),
    "function": ("owner",),
    "volume": ("comment", "owner", "new_name"),
}
NAMED_BY: dict[SecurableKind, tuple[SecurableKind, str]] = {
    "storage_credential": ("external_location", "credential_name"),
    "connection": ("catalog", "connection_name"),
    "provider": ("catalog", "provider_name"),
}
"""For a kind, the kind of object that refers to it by name, and the field that holds the name."""


def kind_title(kind: SecurableKind) -> str:
    """Gives a kind as a message starts with it, such as `Storage Credential`."""
    return kind.replace("_", " ").title()


def kinds_in_full_name(kind: SecurableKind, full_name: str) -> tuple[SecurableKind, ...]:
    """Gives the kind of object that each dotted part of a full name must stand for."""
    is_connection_in_a_schema = kind == "connection" and "." in full_name
    if kind in _IN_A_SCHEMA or is_connection_in_a_schema:
        return "catalog", "schema", kind
    if kind == "schema":
        return "catalog", kind
    return (kind,)


def kinds_with_the_same_names(kind: SecurableKind) -> tuple[SecurableKind, ...]:
    """No two objects of these kinds may share a name."""
    return CREDENTIAL_KINDS if kind in CREDENTIAL_KINDS else (kind,)


def does_not_exist(kind: SecurableKind, full_name: str) -> NotFound:
    return NotFound(f"{kind_title(kind)} '{full_name}' does not exist.", code=_error_code(kind, "DOES_NOT_EXIST"))


def already_exists(kind: SecurableKind, name: str) -> AlreadyExists:
    return AlreadyExists(f"{kind_title(kind)} '{name}' already exists", code=_error_code(kind, "ALREADY_EXISTS"))


def _error_code(kind: SecurableKind, problem: str) -> str:
    subject = "RESOURCE" if kind in _WITH_GENERAL_ERROR_CODES else kind.upper()
    return f"{subject}_{problem}"

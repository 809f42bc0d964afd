"""This module has the rules for the configuration of a workspace."""

import re

from fake_databricks.core.errors import ApiError, InvalidParameter
from fake_databricks.core.json_objects import Json, required
from fake_databricks.resources.registry import Services

_SUBDOMAIN = re.compile(r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?")
_MAX_TAG_KEY = 127
_MAX_TAG_VALUE = 255
_USE_CASES_BY_KEY_FIELD = {
    "managed_services_customer_managed_key_id": "MANAGED_SERVICES",
    "storage_customer_managed_key_id": "STORAGE",
}
_REGIONAL_RESOURCES_BY_FIELD = {
    "private_access_settings_id": "account.private_access",
    "network_connectivity_config_id": "account.network_connectivity",
}


def is_serverless(workspace: Json) -> bool:
    return bool(workspace.get("compute_mode", "").upper() == "SERVERLESS")


def require_cloud_resources(workspace: Json) -> None:
    """A new workspace needs these. One that was there before the test has none."""
    if workspace["cloud"] == "gcp":
        required(workspace, "location")
        if not is_serverless(workspace):
            project = workspace.get("cloud_resource_container", {}).get("gcp", {})
            required(project, "project_id", "cloud_resource_container.gcp.")
        return
    required(workspace, "aws_region")
    if not is_serverless(workspace):
        required(workspace, "credentials_id")
        required(workspace, "storage_configuration_id")


def serverless_has_no_vpc(workspace: Json) -> None:
    for name in ("credentials_id", "network_id"):
        if is_serverless(workspace) and workspace.get(name):
            raise InvalidParameter(f"A serverless workspace cannot have a {name}.")


def deployment_name_is_a_subdomain(workspace: Json) -> None:
    if "deployment_name" in workspace and not _SUBDOMAIN.fullmatch(workspace["deployment_name"]):
        raise InvalidParameter("deployment_name must be a subdomain: letters and digits, with hyphens between them.")


def tags_fit(workspace: Json) -> None:
    for key, value in workspace.get("custom_tags", {}).items():
        if not key or len(key) > _MAX_TAG_KEY or len(value) > _MAX_TAG_VALUE:
            limits = f"1 to {_MAX_TAG_KEY} characters, and its value at most {_MAX_TAG_VALUE}"
            raise InvalidParameter(f"The key of a custom tag must have {limits}.")


def check_what_it_uses(services: Services, workspace: Json) -> None:
    """Raises unless the workspace may use each configuration that it names."""
    for field, use_case in _USE_CASES_BY_KEY_FIELD.items():
        if key_id := workspace.get(field):
            use_cases = services["account.encryption_keys"].get(key_id)["use_cases"]
            if use_case not in map(str.upper, use_cases):
                raise InvalidParameter(f"The use_cases of the key in {field} must contain {use_case}.")

    region = workspace.get("aws_region") or workspace.get("location")
    for field, name in _REGIONAL_RESOURCES_BY_FIELD.items():
        if region and workspace.get(field):
            other_region = services[name].get(workspace[field])["region"]
            if other_region != region:
                subject = f"{services[name].resource.title} {workspace[field]}"
                raise InvalidParameter(f"{subject} is for the region {other_region}, and the workspace is in {region}.")

    for other in services["account.workspaces"].all():
        for field in ("network_id", "deployment_name"):
            is_shared = workspace.get(field) and other.get(field) == workspace[field]
            if is_shared and other["workspace_id"] != workspace.get("workspace_id"):
                message = f"The {field} {workspace[field]} is already used by workspace {other['workspace_id']}."
                raise ApiError(message, code="INVALID_STATE")

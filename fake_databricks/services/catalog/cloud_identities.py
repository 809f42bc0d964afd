"""This module knows the cloud identities that a credential stands for, and what the service adds to each."""

from fake_databricks.core.json_objects import Json, pick
from fake_databricks.services.catalog.securables import Securable

FIELDS = (
    "aws_iam_role",
    "azure_managed_identity",
    "azure_service_principal",
    "databricks_gcp_service_account",
    "cloudflare_api_token",
)
"""A credential has exactly one of these fields."""

_UNITY_CATALOG_ROLE = "arn:aws:iam::414351767826:role/unity-catalog-prod-UCMasterRole-14S5ZJVKOTYTL"
"""This is the role of Databricks that a customer's role must trust."""


def completed(credential: Securable, fields: Json) -> Json:
    """Gives the identity among `fields` with the service's own values, which a client cannot set."""
    own_values = {
        "aws_iam_role": {"external_id": credential.id, "unity_catalog_iam_arn": _UNITY_CATALOG_ROLE},
        "azure_managed_identity": {"credential_id": credential.id},
        "databricks_gcp_service_account": {
            "credential_id": credential.id,
            "email": f"db-uc-{credential.id[:8]}@fake-databricks.iam.gserviceaccount.com",
        },
    }
    return {field: block | own_values.get(field, {}) for field, block in pick(fields, *FIELDS).items()}

"""This table says what a value looks like, going by the end of its name.

A name is a variable's, a provider's argument that the variable goes into, or a stood-in attribute's, with underscores
between all its words: `cross_account_role_arn`, `databricks_cluster_policy_id`, `aws_vpc_id`. The first row that fits
wins. `blanks` fills in the templates.
"""

import re
from collections.abc import Mapping
from functools import cache

from tofu_harness.module.host_names import HOSTS_BY_WORKSPACE_ID

Meaning = str | int | bool | Mapping[str, str]
"""A mapping has a template for each cloud."""

AWS_ACCOUNT = "123456789012"
AZURE_SUBSCRIPTION = "00000000-0000-4000-8000-0000000000a1"
_IAM = f"arn:aws:iam::{AWS_ACCOUNT}"
_GROUP = f"/subscriptions/{AZURE_SUBSCRIPTION}/resourceGroups/{{resource_group}}"
_IN_AZURE = f"{_GROUP}/providers/Microsoft."
STORAGE_URLS = {
    "aws": "s3://{name}/data",
    "azure": "abfss://data@{name}.dfs.core.windows.net/data",
    "gcp": "gs://{name}/data",
}
_EMAIL = "{name}@example.com"
ACCOUNT_HOSTS = {
    "aws": "https://accounts.cloud.databricks.com",
    "azure": "https://accounts.azuredatabricks.net",
    "gcp": "https://accounts.gcp.databricks.com",
}
_WORKSPACE_HOSTS = {
    "aws": "https://dbc-{hex8}-{hex4}.cloud.databricks.com",
    "azure": "https://adb-{digits16}.{digits1}.azuredatabricks.net",
    "gcp": "https://{digits16}.{digits1}.gcp.databricks.com",
}

SPECIFIC: dict[str, Meaning] = {
    # The fake's own ids
    "(aws|amazon|caller_identity)_account(_id|_number)?|owner_id": AWS_ACCOUNT,
    "storage_account(_resource)?_id|private_endpoint_rule_resource_id": _IN_AZURE + "Storage/storageAccounts/{name}",
    "google_service_account_account_id": "{name}",
    "account_id": "{account_id}",
    "(databricks|workspace)_resource_id|azurerm_databricks_workspace_id": _IN_AZURE + "Databricks/workspaces/{name}",
    "workspace_id|workspace_number": "{workspace_id}",
    "global_metastore_id": "{cloud}:{region}:{uuid}",
    "metastore_id|with_metastore_metastore": "{metastore_id}",
    "warehouse_id|sql_endpoint_id": "{warehouse_id}",
    # Hosts
    "accounts?(_console|_api)?_(host|url)": ACCOUNT_HOSTS,
    "first_workspace_host": {cloud: f"https://{host}" for cloud, host in HOSTS_BY_WORKSPACE_ID.items()},
    "(databricks|workspace|ws|dbx|adb)_(host|url|hostname)": _WORKSPACE_HOSTS,
    # Principals
    "git_username|(db|database|sql|jdbc|proxy|admin)_user_?name": "{name}",
    "(google|gcp|gsa)_service_account(_email)?|service_account(_email)?|sa_email": (
        "{name}@fakeproject.iam.gserviceaccount.com"
    ),
    "user_?name|e?mail(_address)?|user_principal_name|upn|users?|email_notifications_on_\\w+|email_addresses": _EMAIL,
    "databricks_\\w+_(service_principal_name|application_id)": "{uuid}",
    "private_endpoint_rule_group_id": "blob",
    "(aws_|^)security_group_id|networks_security_group_id|sg_id": "sg-{hex17}",
    "databricks_\\w+_(principal|member|group|user|service_principal)_id": "{digits15}",
    "subscription_id": AZURE_SUBSCRIPTION,
    "tenant_id|directory_id": "00000000-0000-4000-8000-0000000000a2",
    "(client|application|app|object|principal|spn?)_id|uuid|guid": "{uuid}",
    # Compute
    "cluster_id": "{digits4}-{digits6}-{letters8}",
    "pool_id": "{digits4}-{digits6}-fake1-pool-{letters8}",
    "network_policy_id": "{name}",
    "(budget|usage)_policy_id": "{uuid}",
    "policy_family_id": "personal-vm",
    "policy_id": "A{digits15}",
    "job_id": "{digits15}",
    "data_databricks_spark_version_spark_version": "15.4",
    "scala": "2.12",
    "spark_version|runtime_version|dbr(_version)?|databricks_runtime": "15.4.x-scala2.12",
    "node_type(_id)?|(worker|driver|instance)_type": {
        "aws": "i3.xlarge",
        "azure": "Standard_DS3_v2",
        "gcp": "n2-highmem-4",
    },
    "(cluster|warehouse|endpoint)_size": "2X-Small",
    "custom_config_any_entry": "enableWebTerminal",
    "custom_config": "true",
    "warehouse_type": "PRO",
    "data_security_mode": "USER_ISOLATION",
    "attributes_availability": {"aws": "ON_DEMAND", "azure": "ON_DEMAND_AZURE", "gcp": "ON_DEMAND_GCP"},
    "attributes_zone_id": "auto",
    "ebs_volume_type": "GENERAL_PURPOSE_SSD",
    "(ebs_volume|disk)_size": 100,
    "spot_bid_price_percent": 100,
    "spot_instance_policy": "COST_OPTIMIZED",
    "channel_name": "CHANNEL_NAME_CURRENT",
    "pipeline_channel": "CURRENT",
    "pipeline_edition": "ADVANCED",
    "workload_size": "Small",
    "databricks_(notebook|workspace_file|file|dbfs_file|global_init_script)_source": "/dev/null",
    "(task|file)_source": "WORKSPACE",
    "run_if": "ALL_SUCCESS",
    "environment_version|spec_client": "2",
    "dbt_task_commands": "dbt build",
    "pypi_package": "{name}==1.0.0",
    "runtime_engine": "STANDARD",
    "auto_?(termination|stop)_min(ute)?s": 30,
    "cron(_expression|_schedule)?|schedule": "0 0 6 * * ?",
    "time_?zone(_id)?": "UTC",
    "pause_status": "PAUSED",
    "databricks_notebook_language": "PYTHON",
    "notebook_path|databricks_(notebook|directory|workspace_file)_path": "/Shared/{name}",
    "(directory|folder|parent)_path": "/Shared/{name}",
    "databricks_repo_path": "/Repos/fake/{name}",
    "content_base64": "IyBmYWtlCg==",
    "(git|repo|repository)_ur[li]": "https://github.com/example/{name}.git",
    "git_provider": "gitHub",
    "branch": "main",
    "maven_coordinates": "com.example:{name}:1.0.0",
    "library_whl": "/Workspace/Shared/{name}-1.0-py3-none-any.whl",
    "library_jar": "/Workspace/Shared/{name}.jar",
    "policy_definition|policy_family_definition_overrides|policy_json": "{}",
    # Permissions and Unity Catalog
    "with_metastore_(grant_)?privileges": "CREATE_CATALOG",
    "privileges?": "ALL_PRIVILEGES",
    "permission_level": "CAN_MANAGE",
    "permission_assignment_permissions": "USER",
    "secret_acl_permission": "READ",
    "with_storage_location_(volume|table)_type": "EXTERNAL",
    "(volume|table)_type": "MANAGED",
    "data_source_format": "DELTA",
    "column_type": "string",
    "catalog_isolation_mode": "OPEN",
    "isolation_mode": "ISOLATION_MODE_OPEN",
    "compliance_standards?": "HIPAA",
    "artifact_type": "LIBRARY_JAR",
    "match_type": "PREFIX_MATCH",
    "artifact_matcher_artifact": "/Volumes/main/default/{name}",
    "binding_type": "BINDING_TYPE_READ_WRITE",
    "binding_securable_type": "catalog",
    "credential_purpose": "SERVICE",
    "connection_type": "POSTGRESQL",
    "recipient_authentication_type": "TOKEN",
    "data_object_type": "TABLE",
    "share_object_name|(full_table|table_full)_name|table_update_table_names": "main.default.{name}",
    "delta_sharing_scope": "INTERNAL",
    "system_schema_schema": "access",
    "databricks_\\w+_role_role": "account_admin",
    "grant_rules_role": "roles/servicePrincipal.user",
    "grant_rules_principals": "groups/{name}",
    "pricing_tier": "PREMIUM",
    "private_access_level": "ACCOUNT",
    "keys_use_cases": "MANAGED_SERVICES",
    "list_type": "ALLOW",
    "storage_(root|location|url|path|uri)|external_location_url|file_arrival_url": STORAGE_URLS,
    "(adls|s3|gcs|bucket)_(path|ur[li])": STORAGE_URLS,
    "(credentials|configuration|config|settings|network|pipeline|query|dashboard|data_source)_id": "{uuid}",
    "databricks_mws_\\w+_key_id|networks_vpc_endpoints_\\w+": "{uuid}",
    "external_location": "{name}",
    # The clouds
    "^cloud(_provider|_name|_type)?": "{cloud}",
    "region(_name)?|location": "{region}",
    "(availability_)?zones?|azs?": "{region}a",
    "(aws_\\w*)?partition": "aws",
    "instance_profile(_arn)?": _IAM + ":instance-profile/{name}",
    "role_arn|admin_arn|iam_arn": _IAM + ":role/{name}",
    "policy_arn": _IAM + ":policy/{name}",
    "bucket_arn": "arn:aws:s3:::{name}",
    "key_alias": "alias/{name}",
    "(key|kms|cmk)_arn": f"arn:aws:kms:{{region}}:{AWS_ACCOUNT}:key/{{uuid}}",
    "(crypto|kms)_key_id": "projects/fakeproject/locations/{region}/keyRings/fake/cryptoKeys/{name}",
    "aws_vpc_endpoint_id|vpce_id|vpc_endpoint_id": "vpce-{hex17}",
    "endpoint_service(_service_name)?": "com.amazonaws.vpce.{region}.vpce-svc-{hex17}",
    "vpc_id": "vpc-{hex17}",
    "subnet_id": {
        "aws": "subnet-{hex17}",
        "azure": _IN_AZURE + "Network/virtualNetworks/fake/subnets/{name}",
        "gcp": "{name}",
    },
    "access_connector_id": _IN_AZURE + "Databricks/accessConnectors/{name}",
    "(managed|assigned)_identity_id": _IN_AZURE + "ManagedIdentity/userAssignedIdentities/{name}",
    "(key_?vault|keyvault_metadata)(_resource)?_id": _IN_AZURE + "KeyVault/vaults/{name}",
    "vault_ur[li]|keyvault_metadata_dns_name": "https://{name}.vault.azure.net/",
    "resource_group_id": _GROUP,
    "dfs_endpoint": "https://{name}.dfs.core.windows.net/",
    "project(_id)?": "fakeproject",
    "self_link": "https://www.googleapis.com/compute/v1/projects/fakeproject/global/{name}",
    "cidr(_block|_range)?|ip_range|address_(space|prefix(es)?)": "10.{octet}.0.0/16",
    "ip_access_list_ip_addresses|public_ip": "203.0.113.{octet}",
}

GENERAL: dict[str, Meaning] = {
    "arn": f"arn:aws:fake:{{region}}:{AWS_ACCOUNT}:{{kind}}/{{name}}",
    "azurerm_\\w+_id|resource_id": _IN_AZURE + "Fake/{kind}/{name}",
    "ip|ip_address(es)?|address": "10.0.{octet}.{octet}",
    "url|uri|endpoint": "https://{name}.example.com",
    "host|hostname|dns_name|fqdn": "{name}.example.com",
    "port": 443,
    "(max|maximum)(_\\w+)?": 2,
    "\\w*(days|hours|minutes|seconds)": 3600,
    "path": "/{name}",
    "json": "{}",
    "(enabled?|active|create)(_\\w+)?": True,
}
"""These count only if no specific row fits any of a value's names."""

AT_LEAST_TWO = re.compile(r"subnet_ids$|subnets$|_pair$|zones(_names)?$")
"""A workspace needs two subnets, in two zones."""


@cache
def meaning_of(name: str, *, is_specific: bool) -> Meaning | None:
    """A name in the plural means what its singular does."""
    for ending, meaning in (SPECIFIC if is_specific else GENERAL).items():
        if re.search(f"(?:^|_)(?:{ending})s?$", name):
            return meaning
    return None

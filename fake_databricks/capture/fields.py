"""This module lists the fields that a capture keeps. Any other stays behind, as does one that the API gains later.

No field here holds code, a query, a parameter's value or a credential. `a.b` is the field `b` of `a`, or of each of
its items.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from fake_databricks.core.json_objects import Json

_PRINCIPAL = "id displayName externalId active entitlements.value roles.value"
_CLOUD_ATTRIBUTES = "aws_attributes azure_attributes gcp_attributes"
_SECURABLE = "owner comment"
_CREDENTIAL = f"""
    name id {_SECURABLE} read_only isolation_mode aws_iam_role.role_arn aws_iam_role.unity_catalog_iam_arn
    azure_managed_identity.access_connector_id azure_managed_identity.managed_identity_id
    azure_service_principal.directory_id azure_service_principal.application_id databricks_gcp_service_account.email
"""
_FIELDS = {
    "users": f"userName {_PRINCIPAL}",
    "service_principals": f"applicationId {_PRINCIPAL}",
    "groups": f"{_PRINCIPAL} meta.resourceType members.value",
    "spark_versions": "key name",
    "node_types": """
        node_type_id instance_type_id description category num_cores memory_mb num_gpus is_deprecated is_hidden
        is_graviton is_io_cache_enabled photon_driver_capable photon_worker_capable support_port_forwarding
        support_ebs_volumes node_instance_type node_info.status
    """,
    "cluster_policies": """
        policy_id name description definition policy_family_id policy_family_definition_overrides is_default
        max_clusters_per_user creator_user_name
    """,
    "instance_pools": f"""
        instance_pool_id instance_pool_name node_type_id min_idle_instances max_capacity enable_elastic_disk disk_spec
        idle_instance_autotermination_minutes preloaded_spark_versions custom_tags {_CLOUD_ATTRIBUTES}
    """,
    "instance_profiles": "instance_profile_arn iam_role_arn is_meta_instance_profile",
    "clusters": f"""
        cluster_id cluster_name state cluster_source creator_user_name spark_version node_type_id driver_node_type_id
        num_workers autoscale autotermination_minutes policy_id instance_pool_id driver_instance_pool_id
        data_security_mode single_user_name runtime_engine kind is_single_node use_ml_runtime workload_type
        enable_elastic_disk enable_local_disk_encryption custom_tags spark_conf {_CLOUD_ATTRIBUTES}
    """,
    "global_init_scripts": "script_id name position enabled",
    "warehouses": """
        id name state creator_name cluster_size min_num_clusters max_num_clusters auto_stop_mins warehouse_type
        enable_photon enable_serverless_compute spot_instance_policy channel instance_profile_arn tags
    """,
    "jobs": """
        job_id creator_user_name run_as_user_name settings.name settings.tags settings.max_concurrent_runs
        settings.parameters.name
    """,
    "pipelines": """
        pipeline_id name creator_user_name spec.catalog spec.schema spec.target spec.storage spec.serverless
        spec.continuous spec.development spec.edition spec.channel spec.photon spec.tags
    """,
    "repos": "id path url provider branch",
    "queries": "id display_name warehouse_id owner_user_name catalog schema",
    "alerts": "id display_name query_id owner_user_name",
    "alerts_v2": "id display_name warehouse_id owner_user_name",
    "lakeview": "dashboard_id display_name warehouse_id",
    "apps": """
        name id description creator compute_size service_principal_id service_principal_client_id
        service_principal_name
    """,
    "experiments": "experiment_id name artifact_location",
    "model_registry": "name id description user_id",
    "serving_endpoints": "name id creator task tags",
    "vector_search_endpoints": "name id creator endpoint_type",
    "ip_access_lists": "list_id label list_type ip_addresses enabled",
    "notification_destinations": "id display_name",
    "secrets": """
        name backend_type keyvault_metadata.resource_id keyvault_metadata.dns_name scope key principal permission
    """,
    "workspace": "path object_type object_id language",
    "files": "path is_directory",
    "dbfs": "path is_dir",
    "tag_policies": "tag_key description values.name",
    "storage_credentials": _CREDENTIAL,
    "credentials": f"{_CREDENTIAL} purpose",
    "external_locations": f"name url credential_name {_SECURABLE} read_only fallback isolation_mode",
    "connections": f"name connection_id connection_type {_SECURABLE} read_only",
    "catalogs": f"""
        name catalog_type {_SECURABLE} isolation_mode storage_root storage_location connection_name provider_name
        share_name enable_predictive_optimization
    """,
    "schemas": f"full_name schema_id {_SECURABLE} storage_root storage_location enable_predictive_optimization",
    "volumes": f"full_name volume_id volume_type {_SECURABLE} storage_location",
    "tables": f"""
        full_name table_id table_type data_source_format {_SECURABLE} storage_location
        columns.name columns.type_text columns.nullable columns.comment
    """,
    "functions": f"""
        full_name function_id {_SECURABLE} data_type full_data_type
        input_params.parameters.name input_params.parameters.type_text
    """,
    "registered_models": f"full_name {_SECURABLE} storage_location",
    "shares": f"name {_SECURABLE}",
    "recipients": f"name authentication_type {_SECURABLE}",
    "grants": "securable_type full_name privilege_assignments.principal privilege_assignments.privileges",
}
_NEEDED = {
    **dict.fromkeys(("users", "service_principals", "groups"), ("id",)),
    **dict.fromkeys(("cluster_policies", "catalogs", "connections", "external_locations"), ("name",)),
    **dict.fromkeys(("storage_credentials", "credentials"), ("name",)),
    **dict.fromkeys(("schemas", "volumes", "tables", "functions", "registered_models"), ("full_name",)),
    **dict.fromkeys(("files", "dbfs"), ("path",)),
    "workspace": ("path", "object_type"),
}
"""The capture goes on from these fields. The API promises none of them."""


def lacking_fields(service: str, document: Json) -> list[str]:
    return [name for name in _NEEDED.get(service, ()) if not document.get(name)]


def kept_fields(service: str, document: Json) -> Json:
    kept: Json = _only(_FIELDS[service].split(), document)
    return kept


def _only(paths: Iterable[str], value: Any) -> Any:
    if isinstance(value, list):
        return [_only(paths, item) for item in value]
    if not isinstance(value, dict):
        return None
    inner_paths = defaultdict(list)
    for path in paths:
        name, _, inner_path = path.partition(".")
        inner_paths[name].append(inner_path)
    kept = {}
    for name, inner in inner_paths.items():
        field = value.get(name) if inner == [""] else _only(inner, value.get(name))
        if field not in (None, [], {}):
            kept[name] = field
    return kept

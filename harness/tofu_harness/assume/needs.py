"""This table says which objects a resource or a data source counts on, by the attributes that name them."""

import re
from collections.abc import Iterator
from functools import cache, partial

from fake_databricks.core.json_objects import Json
from tofu_harness.assume import finders, things
from tofu_harness.assume.finders import Finder, Named
from tofu_harness.assume.things import Thing

_SECRET_REFERENCE = re.compile(r"\{\{secrets/([^/{}]+)/([^/{}]+)\}\}")
_FREE_MAPS = (
    *("tags", "custom_tags", "spark_conf", "spark_env_vars", "configuration", "properties", "options"),
    *("base_parameters", "named_parameters", "job_parameters", "parameters", "environment_vars"),
)
"""Their keys are the user's own words, and no attributes."""
_GOVERNED = (
    r"(?:catalog|schema|volume|\w*table|external_location|\w*credential|connection|metastore\w*|registered_model|share"
    r"|recipient)"
)

_TABLE_OF_NEEDS: dict[str, Finder] = {
    # An attribute is written as `type.block.name`, with `data.` or `import.` in front, and without `databricks_`.
    rf"grants?\.(grant\.)?principal|{_GOVERNED}\.owner": finders.in_the_account(things.principal),
    r"permission_assignment\.(user_name|group_name|service_principal_name)": finders.in_the_account(things.principal),
    r"(mws_)?permission_assignment\.principal_id": finders.in_the_account(finders.GROUP_BY_ID),
    r"access_control_rule_set\.grant_rules\.principals": finders.in_a_rule_set,
    r"(secret_acl|sql_permissions\.\w+)\.principal|.*\.single_user_name": finders.of_text(things.principal),
    r".*\.(access_control|run_as|subscriptions)\.user_name|data\.user\.user_name": finders.of_text(things.user),
    r".*\.(access_control|run_as)\.group_name|data\.group\.display_name": finders.of_text(things.group),
    r".*\.(access_control|run_as)\.service_principal_name": finders.of_text(things.service_principal),
    r"(data\.service_principal|obo_token)\.application_id": finders.of_text(things.service_principal),
    r"data\.service_principal\.display_name": finders.of_text(finders.service_principal_shown_as),
    r"(data\.user|user_\w+|entitlements)\.user_id|group_member\.member_id|import\.user\.id": finders.of_text(
        finders.USER_BY_ID
    ),
    r"(group_\w+|entitlements)\.group_id|import\.group\.id": finders.of_text(finders.GROUP_BY_ID),
    r"\w+\.service_principal_id|data\.service_principal\.scim_id|import\.service_principal\.id": finders.of_text(
        finders.SERVICE_PRINCIPAL_BY_ID
    ),
    r"(notebook|directory|workspace_file|repo)\.path|\w+\.parent_path": finders.owner_of_home,
    # Unity Catalog
    **{rf"grants?\.{name}|import\.{name}\.id": finder for name, finder in finders.BY_SECURABLE_TYPE.items()},
    r"(?!metastore_assignment).*\.catalog_name|pipeline\.catalog|data\.catalog\.name": finders.CATALOG,
    r".*\.schema_name": finders.schema_beside,
    r"data\.schema\.name|\w+\.output_schema_name": finders.SCHEMA,
    r"data\.table\.name|\w+_monitor\.(baseline_)?table_name|job\.trigger\.\w+\.table_names": finders.TABLE,
    r".*\.source_table|import\.sql_table\.id": finders.TABLE,
    r"data\.volume\.name": finders.VOLUME,
    r"data\.external_location\.name": finders.location_named,
    r"data\.storage_credential\.name": finders.STORAGE_CREDENTIAL,
    r"external_location\.credential_name|\w+\.storage_credential_name": finders.STORAGE_CREDENTIAL,
    r"(catalog|pipeline\.\w+)\.connection_name": finders.CONNECTION,
    r"\w*workspace_binding\.securable_name": finders.of_the_type_beside("securable_type"),
    r"entity_tag_assignment\.entity_name": finders.of_the_type_beside("entity_type"),
    r"share\.object\.name": finders.of_the_type_beside("data_object_type"),
    r"(catalog|schema)\.storage_root|(volume|sql_table)\.storage_location": finders.location_around,
    r"job\.trigger\.file_arrival\.url": finders.watched_folder,
    r"file\.path": finders.volume_around,
    r"(catalog|schema|external_location|storage_credential)\.metastore_id": finders.own_metastore,
    # Compute
    r".*\.existing_cluster_id|(?!cluster\.)(data\.)?\w+\.cluster_id|import\.cluster\.id": finders.CLUSTER,
    r"data\.cluster\.cluster_name": finders.by("cluster", "clusters", "cluster_name"),
    r"(cluster|.*\.(new_)?cluster)\.policy_id": finders.POLICY,
    r"permissions\.cluster_policy_id|import\.cluster_policy\.id": finders.POLICY,
    r"data\.cluster_policy\.name": finders.policy_named,
    r"(?!instance_pool\.).*\.(driver_)?instance_pool_id|import\.instance_pool\.id": finders.POOL,
    r"data\.instance_pool\.name": finders.by("instance pool", "instance_pools", "instance_pool_name"),
    r"(?!instance_profile\.).*\.instance_profile_(arn|id)": finders.by(
        "instance profile", "instance_profiles", "instance_profile_arn"
    ),
    r".*\.warehouse_id|permissions\.sql_endpoint_id": finders.WAREHOUSE,
    r"data\.sql_warehouse\.id|import\.sql_endpoint\.id": finders.WAREHOUSE,
    r"data\.sql_warehouse\.name": finders.by("warehouse", "warehouses", "name"),
    r"sql_query\.data_source_id": finders.by("data source", "data_sources", "id"),
    # Jobs and what they run
    r".*\.job_id|import\.job\.id": finders.JOB,
    r"data\.job\.(job_)?name": finders.job_named,
    r".*\.pipeline_id|import\.pipeline\.id": finders.PIPELINE,
    r"(job\..*|alert)\.query_id": finders.by("query", "queries", "id"),
    r"job\..*\.dashboard_task\.dashboard_id|permissions\.dashboard_id": finders.by(
        "dashboard", "lakeview", "dashboard_id"
    ),
    r"job\..*webhook_notifications\.\w+\.id|job\..*\.destination_id": finders.by(
        "destination", "notification_destinations", "id"
    ),
    r".*\.notebook_path|pipeline\.library\.notebook\.path|data\.notebook\.path": finders.notebook,
    r".*\.(python_file|whl|jar|requirements|workspace_file_path|file\.path)": finders.file,
    r".*\.init_scripts\.\w+\.destination": finders.file,
    r"permissions\.directory_path|data\.directory\.path": finders.of_text(
        partial(things.in_the_tree, object_type="DIRECTORY")
    ),
    r"secret(_acl)?\.scope|import\.secret_scope\.id": finders.scope,
    r"mount\.\w+\.client_secret_key": lambda named: things.secret(
        str(named.beside.get("client_secret_scope")), named.text
    ),
    r"vector_search_index\.endpoint_name": finders.by("search endpoint", "vector_search_endpoints", "name"),
    # The account
    r"(?!mws_workspaces\.|data\.)\w+(\.provider_config)?\.workspace_id": finders.by_number(
        "workspace", "account.workspaces", "workspace_id"
    ),
    r"metastore_\w+\.metastore_id|data\.metastore\.(metastore_)?id": finders.by(
        "metastore", "account.metastores", "metastore_id"
    ),
    r"data\.metastore\.name": finders.by("metastore", "account.metastores", "name"),
    r"data\.metastore\.region": finders.by("metastore in", "account.metastores", "region"),
    r"mws_(workspaces|log_delivery)\.credentials_id": finders.by(
        "credentials", "account.credentials", "credentials_id"
    ),
    r"mws_(workspaces|log_delivery)\.storage_configuration_id": finders.by(
        "storage", "account.storage", "storage_configuration_id"
    ),
    r"mws_workspaces\.network_id": finders.by("network", "account.networks", "network_id"),
    r"mws_workspaces\.private_access_settings_id": finders.by(
        "private access settings", "account.private_access", "private_access_settings_id"
    ),
    r"mws_workspaces\.managed_services_customer_managed_key_id": partial(finders.encryption_key, "MANAGED_SERVICES"),
    r"mws_workspaces\.storage_customer_managed_key_id": partial(finders.encryption_key, "STORAGE"),
    r"mws_networks\.vpc_endpoints\.\w+": finders.by("VPC endpoint", "account.vpc_endpoints", "vpc_endpoint_id"),
    r"mws_(workspaces|ncc_\w+)\.network_connectivity_config_id": finders.connectivity_config,
    r"workspace_network_option\.network_policy_id": finders.by(
        "network policy", "account.network_policies", "network_policy_id"
    ),
    r"(?!data\.).*\.budget_policy_id": finders.by("budget policy", "account.budget_policy", "policy_id"),
}


def needs_of(mode: str, type_name: str, values: Json) -> Iterator[Thing]:
    """`mode` is `resource`, `data` or `import`. A value that is not known yet names nothing.

    A field of an entry is None where only the workspace can say what it is.
    """
    prefix = type_name.removeprefix("databricks_")
    for path, text, beside in _texts_in(prefix if mode == "resource" else f"{mode}.{prefix}", values):
        yield from (things.secret(*found) for found in _SECRET_REFERENCE.findall(text))
        if finder := _finder_for(path):
            found = finder(Named(text, beside, values))
            argument = f"databricks_{path}" if mode == "resource" else path.replace(".", ".databricks_", 1)
            for thing in found if isinstance(found, list) else filter(None, [found]):
                yield thing._replace(argument=argument, text=text)


@cache
def _finder_for(path: str) -> Finder | None:
    return next((finder for pattern, finder in _TABLE_OF_NEEDS.items() if re.fullmatch(pattern, path)), None)


def _texts_in(path: str, block: Json) -> Iterator[tuple[str, str, Json]]:
    for name, value in block.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and name not in _FREE_MAPS:
                yield from _texts_in(f"{path}.{name}", item)
            elif isinstance(item, dict):
                yield from ((f"{path}.{name}", text, block) for text in item.values() if isinstance(text, str))
            elif item and isinstance(item, str | int) and not isinstance(item, bool):
                yield f"{path}.{name}", str(item), block

"""This table says which objects a resource or a data source counts on, by the attributes that name them."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from tofu_harness.assume import things
from tofu_harness.assume.things import Key, Thing
from tofu_harness.invent.blanks import drawn, drawn_uuid

_SECRET_REFERENCE = re.compile(r"\{\{secrets/([^/{}]+)/([^/{}]+)\}\}")
_CLOUD_URL = re.compile(r"(?:s3[an]?|abfss|gs|r2)://[^/]+.*")
_HOME = re.compile(r"/Users/([^/]+@[^/]+)/")
_FREE_MAPS = (
    *("tags", "custom_tags", "spark_conf", "spark_env_vars", "configuration", "properties", "options"),
    *("base_parameters", "named_parameters", "job_parameters", "parameters", "environment_vars"),
)
"""Their keys are the user's own words, and no attributes."""


class Named(NamedTuple):
    """This is one attribute's value."""

    text: str
    beside: Json
    """This is the block that has the attribute."""
    resource: Json


Found = Thing | list[Thing] | None
Finder = Callable[[Named], Found]


def _by(kind: str, service: str, field: str) -> Finder:
    return lambda named: Thing(Key(kind, named.text), service, {field: named.text})


def _by_number(kind: str, service: str, field: str) -> Finder:
    find = _by(kind, service, field)
    return lambda named: find(named) if named.text.isdecimal() else None


def _of_text(make: Callable[[str], Found]) -> Finder:
    return lambda named: make(named.text)


def _in_the_account(make: Callable[[str], Thing]) -> Finder:
    return lambda named: things.in_the_account(make(named.text))


def _principal_with_id(make: Callable[[str], Thing], name_for: Callable[[str], str]) -> Callable[[str], Thing]:
    def find(principal_id: str) -> Thing:
        named = make(name_for(principal_id))
        return named._replace(key=Key(things.PRINCIPAL, principal_id), entry={"id": principal_id, **named.entry})

    return find


_USER_BY_ID = _principal_with_id(things.user, "user{}@example.com".format)
_GROUP_BY_ID = _principal_with_id(things.group, "group{}".format)
_SERVICE_PRINCIPAL_BY_ID = _principal_with_id(things.service_principal, drawn_uuid)


def _service_principal_shown_as(name: str) -> Thing:
    return Thing(
        Key(things.PRINCIPAL, name), "service_principals", {"displayName": name, "applicationId": drawn_uuid(name)}
    )


def _in_a_rule_set(named: Named) -> Found:
    collection, _, name = named.text.partition("/")
    make = {"users": things.user, "groups": things.group, "servicePrincipals": things.service_principal}.get(collection)
    return things.in_the_account(make(name)) if make else None


def _securable(kind: str, service: str, parts: int = 1) -> Finder:
    return lambda named: things.securable(kind, service, named.text) if named.text.count(".") == parts - 1 else None


_CATALOG = _securable("catalog", "catalogs")
_SCHEMA = _securable("schema", "schemas", 2)
_TABLE = _securable("table", "tables", 3)
_VOLUME = _securable("volume", "volumes", 3)
_STORAGE_CREDENTIAL = _securable("storage credential", "storage_credentials")
_CONNECTION = _securable("connection", "connections")


def _schema_beside(named: Named) -> Found:
    catalog = named.beside.get("catalog_name")
    return _SCHEMA(named._replace(text=f"{catalog}.{named.text}")) if isinstance(catalog, str) and catalog else None


def _location_named(named: Named) -> Found:
    location = things.securable("external location", "external_locations", named.text)
    return location._replace(entry=location.entry | {"url": None})


def _location_around(named: Named, rule: str = "storage-path-in-location") -> Found:
    if not _CLOUD_URL.fullmatch(named.text):
        return None
    url = named.text.rstrip("/")
    entry = {"name": f"assumed_{drawn(url, 'letters', 6)}", "url": url, "credential_name": "assumed_credential"}
    return Thing(Key(things.COVERED_URL, url), "external_locations", entry, rule=rule)


_BY_SECURABLE_TYPE = {
    "catalog": _CATALOG,
    "schema": _SCHEMA,
    "table": _TABLE,
    "volume": _VOLUME,
    "function": _securable("function", "functions", 3),
    "model": _securable("model", "registered_models", 3),
    "external_location": _location_named,
    "storage_credential": _STORAGE_CREDENTIAL,
    "credential": _securable("credential", "credentials"),
    "foreign_connection": _CONNECTION,
    "share": _securable("share", "shares"),
}


def _of_the_type_beside(field: str) -> Finder:
    def find(named: Named) -> Found:
        finder = _BY_SECURABLE_TYPE.get(str(named.beside.get(field) or "catalog").lower().removesuffix("s"))
        return finder(named) if finder else None

    return find


def _notebook(named: Named) -> Found:
    is_in_git = named.beside.get("source") == "GIT" or not named.text.startswith("/")
    return None if is_in_git else things.in_the_tree(named.text, "NOTEBOOK")


def _file(named: Named) -> Found:
    if named.beside.get("source") == "GIT" or not (file := things.stored_file(named.text)):
        return None
    return [*_volume_around(named), file]


def _volume_around(named: Named) -> list[Thing]:
    match named.text.removeprefix("dbfs:").split("/"):
        case ["", "Volumes", catalog, schema, volume, *_]:
            return [things.securable("volume", "volumes", f"{catalog}.{schema}.{volume}")]
    return []


def _watched_folder(named: Named) -> Found:
    return _volume_around(named) or _location_around(named, "job-trigger-path-exists")


def _owner_of_home(named: Named) -> Found:
    home = _HOME.match(things.workspace_path(named.text))
    return things.user(home[1]) if home else None


def _job_named(named: Named) -> Found:
    return Thing(Key("job", named.text), "jobs", {"settings": {"name": named.text}})


def _policy_named(named: Named) -> Found:
    return Thing(Key("cluster policy", named.text), "cluster_policies", {"name": named.text, "definition": None})


def _scope(named: Named) -> Found:
    return Thing(Key("secret scope", named.text.lower()), "secrets", {"name": named.text})


def _connectivity_config(named: Named) -> Found:
    entry = {"network_connectivity_config_id": named.text, "region": named.resource.get("aws_region")}
    return Thing(Key("network connectivity config", named.text), "account.network_connectivity", entry)


def _encryption_key(use_case: str, named: Named) -> Found:
    """One key may serve both purposes."""
    fields = ("managed_services_customer_managed_key_id", "storage_customer_managed_key_id")
    use_cases = ["MANAGED_SERVICES", "STORAGE"] if len({named.beside.get(each) for each in fields}) == 1 else [use_case]
    entry = {"customer_managed_key_id": named.text, "use_cases": use_cases}
    return Thing(Key("encryption key", named.text), "account.encryption_keys", entry)


def _own_metastore(named: Named) -> Found:
    return Thing(
        Key("metastore", named.text), "account.metastores", {"metastore_id": named.text, "workspace_ids": None}
    )


_CLUSTER = _by("cluster", "clusters", "cluster_id")
_POLICY = _by("cluster policy", "cluster_policies", "policy_id")
_POOL = _by("instance pool", "instance_pools", "instance_pool_id")
_WAREHOUSE = _by("warehouse", "warehouses", "id")
_JOB = _by_number("job", "jobs", "job_id")
_PIPELINE = _by("pipeline", "pipelines", "id")
_GOVERNED = (
    r"(?:catalog|schema|volume|\w*table|external_location|\w*credential|connection|metastore\w*|registered_model|share"
    r"|recipient)"
)

_TABLE_OF_NEEDS: dict[str, Finder] = {
    # An attribute is written as `type.block.name`, with `data.` or `import.` in front, and without `databricks_`.
    rf"grants?\.(grant\.)?principal|{_GOVERNED}\.owner": _in_the_account(things.principal),
    r"permission_assignment\.(user_name|group_name|service_principal_name)": _in_the_account(things.principal),
    r"(mws_)?permission_assignment\.principal_id": _in_the_account(_GROUP_BY_ID),
    r"access_control_rule_set\.grant_rules\.principals": _in_a_rule_set,
    r"(secret_acl|sql_permissions\.\w+)\.principal|.*\.single_user_name": _of_text(things.principal),
    r".*\.(access_control|run_as|subscriptions)\.user_name|data\.user\.user_name": _of_text(things.user),
    r".*\.(access_control|run_as)\.group_name|data\.group\.display_name": _of_text(things.group),
    r".*\.(access_control|run_as)\.service_principal_name": _of_text(things.service_principal),
    r"(data\.service_principal|obo_token)\.application_id": _of_text(things.service_principal),
    r"data\.service_principal\.display_name": _of_text(_service_principal_shown_as),
    r"(data\.user|user_\w+|entitlements)\.user_id|group_member\.member_id|import\.user\.id": _of_text(_USER_BY_ID),
    r"(group_\w+|entitlements)\.group_id|import\.group\.id": _of_text(_GROUP_BY_ID),
    r"\w+\.service_principal_id|data\.service_principal\.scim_id|import\.service_principal\.id": _of_text(
        _SERVICE_PRINCIPAL_BY_ID
    ),
    r"(notebook|directory|workspace_file|repo)\.path|\w+\.parent_path": _owner_of_home,
    # Unity Catalog
    **{rf"grants?\.{name}|import\.{name}\.id": finder for name, finder in _BY_SECURABLE_TYPE.items()},
    r"(?!metastore_assignment).*\.catalog_name|pipeline\.catalog|data\.catalog\.name": _CATALOG,
    r".*\.schema_name": _schema_beside,
    r"data\.schema\.name|\w+\.output_schema_name": _SCHEMA,
    r"data\.table\.name|\w+_monitor\.(baseline_)?table_name|job\.trigger\.\w+\.table_names|.*\.source_table": _TABLE,
    r"import\.sql_table\.id": _TABLE,
    r"data\.volume\.name": _VOLUME,
    r"data\.external_location\.name": _location_named,
    r"data\.storage_credential\.name": _STORAGE_CREDENTIAL,
    r"external_location\.credential_name|\w+\.storage_credential_name": _STORAGE_CREDENTIAL,
    r"(catalog|pipeline\.\w+)\.connection_name": _CONNECTION,
    r"\w*workspace_binding\.securable_name": _of_the_type_beside("securable_type"),
    r"entity_tag_assignment\.entity_name": _of_the_type_beside("entity_type"),
    r"share\.object\.name": _of_the_type_beside("data_object_type"),
    r"(catalog|schema)\.storage_root|(volume|sql_table)\.storage_location": _location_around,
    r"job\.trigger\.file_arrival\.url": _watched_folder,
    r"file\.path": _volume_around,
    r"(catalog|schema|external_location|storage_credential)\.metastore_id": _own_metastore,
    # Compute
    r".*\.existing_cluster_id|(?!cluster\.)(data\.)?\w+\.cluster_id|import\.cluster\.id": _CLUSTER,
    r"data\.cluster\.cluster_name": _by("cluster", "clusters", "cluster_name"),
    r"(cluster|.*\.(new_)?cluster)\.policy_id|permissions\.cluster_policy_id|import\.cluster_policy\.id": _POLICY,
    r"data\.cluster_policy\.name": _policy_named,
    r"(?!instance_pool\.).*\.(driver_)?instance_pool_id|import\.instance_pool\.id": _POOL,
    r"data\.instance_pool\.name": _by("instance pool", "instance_pools", "instance_pool_name"),
    r"(?!instance_profile\.).*\.instance_profile_(arn|id)": _by(
        "instance profile", "instance_profiles", "instance_profile_arn"
    ),
    r".*\.warehouse_id|permissions\.sql_endpoint_id|data\.sql_warehouse\.id|import\.sql_endpoint\.id": _WAREHOUSE,
    r"data\.sql_warehouse\.name": _by("warehouse", "warehouses", "name"),
    r"sql_query\.data_source_id": _by("data source", "data_sources", "id"),
    # Jobs and what they run
    r".*\.job_id|import\.job\.id": _JOB,
    r"data\.job\.(job_)?name": _job_named,
    r".*\.pipeline_id|import\.pipeline\.id": _PIPELINE,
    r"(job\..*|alert)\.query_id": _by("query", "queries", "id"),
    r"job\..*\.dashboard_task\.dashboard_id|permissions\.dashboard_id": _by("dashboard", "lakeview", "dashboard_id"),
    r"job\..*webhook_notifications\.\w+\.id|job\..*\.destination_id": _by(
        "destination", "notification_destinations", "id"
    ),
    r".*\.notebook_path|pipeline\.library\.notebook\.path|data\.notebook\.path": _notebook,
    r".*\.(python_file|whl|jar|requirements|workspace_file_path|file\.path)|.*\.init_scripts\.\w+\.destination": _file,
    r"permissions\.directory_path|data\.directory\.path": _of_text(
        partial(things.in_the_tree, object_type="DIRECTORY")
    ),
    r"secret(_acl)?\.scope|import\.secret_scope\.id": _scope,
    r"mount\.\w+\.client_secret_key": lambda named: things.secret(
        str(named.beside.get("client_secret_scope")), named.text
    ),
    r"vector_search_index\.endpoint_name": _by("search endpoint", "vector_search_endpoints", "name"),
    # The account
    r"(?!mws_workspaces\.|data\.)\w+(\.provider_config)?\.workspace_id": _by_number(
        "workspace", "account.workspaces", "workspace_id"
    ),
    r"metastore_\w+\.metastore_id|data\.metastore\.(metastore_)?id": _by(
        "metastore", "account.metastores", "metastore_id"
    ),
    r"data\.metastore\.name": _by("metastore", "account.metastores", "name"),
    r"data\.metastore\.region": _by("metastore in", "account.metastores", "region"),
    r"mws_(workspaces|log_delivery)\.credentials_id": _by("credentials", "account.credentials", "credentials_id"),
    r"mws_(workspaces|log_delivery)\.storage_configuration_id": _by(
        "storage", "account.storage", "storage_configuration_id"
    ),
    r"mws_workspaces\.network_id": _by("network", "account.networks", "network_id"),
    r"mws_workspaces\.private_access_settings_id": _by(
        "private access settings", "account.private_access", "private_access_settings_id"
    ),
    r"mws_workspaces\.managed_services_customer_managed_key_id": partial(_encryption_key, "MANAGED_SERVICES"),
    r"mws_workspaces\.storage_customer_managed_key_id": partial(_encryption_key, "STORAGE"),
    r"mws_networks\.vpc_endpoints\.\w+": _by("VPC endpoint", "account.vpc_endpoints", "vpc_endpoint_id"),
    r"mws_(workspaces|ncc_\w+)\.network_connectivity_config_id": _connectivity_config,
    r"workspace_network_option\.network_policy_id": _by(
        "network policy", "account.network_policies", "network_policy_id"
    ),
    r"(?!data\.).*\.budget_policy_id": _by("budget policy", "account.budget_policy", "policy_id"),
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

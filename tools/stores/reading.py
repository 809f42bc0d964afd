"""This module reads all that a workspace holds, by following its listings."""

from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from stores.caller import HistoryCaller

CATALOG_API = "2.1/unity-catalog"
SCIM_API = "2.0/preview/scim/v2"


class _ListedService(NamedTuple):
    list_path: str
    list_key: str
    id_field: str
    reads: tuple[str, ...]
    """Each of these paths is read with an object's id in the place of `{}`."""


_SERVICES = (
    _ListedService(
        "2.1/clusters/list",
        "clusters",
        "cluster_id",
        (
            "2.1/clusters/get?cluster_id={}",
            "2.0/libraries/cluster-status?cluster_id={}",
            "2.0/permissions/clusters/{}",
        ),
    ),
    _ListedService("2.0/policies/clusters/list", "policies", "policy_id", ("2.0/permissions/cluster-policies/{}",)),
    _ListedService(
        "2.0/instance-pools/list", "instance_pools", "instance_pool_id", ("2.0/permissions/instance-pools/{}",)
    ),
    _ListedService("2.0/sql/warehouses", "warehouses", "id", ("2.0/permissions/sql/warehouses/{}",)),
    _ListedService("2.0/global-init-scripts", "scripts", "script_id", ("2.0/global-init-scripts/{}",)),
    _ListedService("2.0/sql/queries", "results", "id", ("2.0/sql/queries/{}",)),
    _ListedService("2.0/sql/alerts", "results", "id", ("2.0/sql/alerts/{}",)),
    _ListedService(
        "2.0/lakeview/dashboards",
        "dashboards",
        "dashboard_id",
        ("2.0/lakeview/dashboards/{}/published", "2.0/permissions/dashboards/{}"),
    ),
    _ListedService("2.0/repos", "repos", "id", ("2.0/repos/{}", "2.0/permissions/repos/{}")),
    _ListedService("2.0/notification-destinations", "results", "id", ("2.0/notification-destinations/{}",)),
    _ListedService("2.1/tag-policies", "tag_policies", "tag_key", ("2.1/tag-policies/{}",)),
    _ListedService(
        "2.0/pipelines",
        "statuses",
        "pipeline_id",
        ("2.0/pipelines/{}/updates", "2.0/pipelines/{}/events", "2.0/permissions/pipelines/{}"),
    ),
    _ListedService("2.2/jobs/list", "jobs", "job_id", ("2.2/jobs/get?job_id={}", "2.0/permissions/jobs/{}")),
    _ListedService(
        f"{CATALOG_API}/storage-credentials",
        "storage_credentials",
        "name",
        (f"{CATALOG_API}/permissions/storage_credential/{{}}", f"{CATALOG_API}/bindings/storage_credential/{{}}"),
    ),
    _ListedService(
        f"{CATALOG_API}/external-locations",
        "external_locations",
        "name",
        (f"{CATALOG_API}/permissions/external_location/{{}}", f"{CATALOG_API}/bindings/external_location/{{}}"),
    ),
    _ListedService(
        f"{CATALOG_API}/connections", "connections", "name", (f"{CATALOG_API}/permissions/connection/{{}}",)
    ),
    _ListedService(f"{CATALOG_API}/models", "registered_models", "full_name", (f"{CATALOG_API}/models/{{}}",)),
)
_PERMISSION_TYPES = {"DIRECTORY": "directories", "NOTEBOOK": "notebooks", "FILE": "files"}


def read_everything(caller: HistoryCaller) -> None:
    for kind in ("Users", "Groups", "ServicePrincipals"):
        caller.get(f"{SCIM_API}/{kind}")
    caller.get("2.0/token/list")
    caller.get("2.0/permissions/authorization/tokens")
    for service in _SERVICES:
        for entry in listing(caller, service.list_path, service.list_key):
            for path in service.reads:
                caller.get(path.format(entry[service.id_field]))
    caller.get("2.1/clusters/list", **{"filter_by.is_pinned": "true"})
    _read_secrets(caller)
    _read_workspace_folder(caller, "/")
    read_dbfs_folder(caller, "/")
    _read_catalogs(caller)
    caller.get("/_fake/notifications")
    read_runs(caller)


def listing(caller: HistoryCaller, path: str, key: str, /, **query: object) -> list[Json]:
    """Return the entries of all the pages of a listing."""
    page = caller.get(path, **query) or {}
    entries = list(page.get(key, ()))
    while token := page.get("next_page_token"):
        page = caller.get(path, **query, page_token=token) or {}
        entries += page.get(key, ())
    return entries


def read_runs(caller: HistoryCaller) -> None:
    for run in list_runs(caller):
        read_run(caller, run["run_id"])


def list_runs(caller: HistoryCaller, **query: object) -> list[Json]:
    return listing(caller, "2.2/jobs/runs/list", "runs", **query)


def read_run(caller: HistoryCaller, run_id: int) -> None:
    """Read a run with its repairs, the iterations of each loop, and the output of each task that has ended."""
    run = caller.get("2.2/jobs/runs/get", run_id=run_id, include_history="true", include_resolved_values="true")
    for task in (run or {}).get("tasks", ()):
        if "for_each_task" in task:
            caller.get("2.2/jobs/runs/get", run_id=task["run_id"])
        elif task.get("end_time"):
            caller.get("2.2/jobs/runs/get-output", run_id=task["run_id"])


def list_tables(caller: HistoryCaller) -> list[Json]:
    tables = []
    for catalog in listing(caller, f"{CATALOG_API}/catalogs", "catalogs"):
        for schema in _schemas_of(caller, catalog):
            tables += _children_of(caller, schema, "tables")
    return tables


def quoted_name(table: Json) -> str:
    return ".".join(f"`{table[part]}`" for part in ("catalog_name", "schema_name", "name"))


def read_rows(caller: HistoryCaller, table: Json) -> None:
    caller.sql(f"SELECT * FROM {quoted_name(table)}")


def read_dbfs_folder(caller: HistoryCaller, path: str) -> None:
    for entry in listing(caller, "2.0/dbfs/list", "files", path=path):
        if entry["is_dir"]:
            read_dbfs_folder(caller, entry["path"])
        else:
            caller.get("2.0/dbfs/read", path=entry["path"])


def _read_secrets(caller: HistoryCaller) -> None:
    for scope in listing(caller, "2.0/secrets/scopes/list", "scopes"):
        caller.get("2.0/secrets/acls/list", scope=scope["name"])
        for secret in listing(caller, "2.0/secrets/list", "secrets", scope=scope["name"]):
            caller.get("2.0/secrets/get", scope=scope["name"], key=secret["key"])


def _read_workspace_folder(caller: HistoryCaller, path: str) -> None:
    for entry in listing(caller, "2.0/workspace/list", "objects", path=path):
        object_type = entry["object_type"]
        if object_type in _PERMISSION_TYPES:
            caller.get(f"2.0/permissions/{_PERMISSION_TYPES[object_type]}/{entry['object_id']}")
        if object_type in ("DIRECTORY", "REPO"):
            _read_workspace_folder(caller, entry["path"])
        else:
            export_format = "SOURCE" if object_type == "NOTEBOOK" else "AUTO"
            caller.get("2.0/workspace/export", path=entry["path"], format=export_format)


def _read_catalogs(caller: HistoryCaller) -> None:
    summary = caller.get(f"{CATALOG_API}/metastore_summary")
    caller.get(f"{CATALOG_API}/permissions/metastore/{summary['metastore_id']}")
    for catalog in listing(caller, f"{CATALOG_API}/catalogs", "catalogs"):
        _read_grants_and_tags(caller, "catalog", catalog["name"])
        caller.get(f"{CATALOG_API}/bindings/catalog/{catalog['name']}")
        for schema in _schemas_of(caller, catalog):
            _read_schema(caller, schema)


def _read_schema(caller: HistoryCaller, schema: Json) -> None:
    _read_grants_and_tags(caller, "schema", schema["full_name"])
    for table in _children_of(caller, schema, "tables"):
        _read_grants_and_tags(caller, "table", table["full_name"])
        read_rows(caller, table)
        if table["table_type"] != "VIEW":
            caller.sql(f"DESCRIBE HISTORY {quoted_name(table)}")
    for volume in _children_of(caller, schema, "volumes"):
        _read_grants_and_tags(caller, "volume", volume["full_name"])
        _read_volume_folder(caller, "/Volumes/" + volume["full_name"].replace(".", "/"))
    for function in _children_of(caller, schema, "functions"):
        caller.get(f"{CATALOG_API}/permissions/function/{function['full_name']}")


def _read_grants_and_tags(caller: HistoryCaller, kind: str, name: str) -> None:
    caller.get(f"{CATALOG_API}/permissions/{kind}/{name}")
    caller.get(f"{CATALOG_API}/entity-tag-assignments/{kind}s/{name}/tags")


def _read_volume_folder(caller: HistoryCaller, path: str) -> None:
    for entry in listing(caller, f"2.0/fs/directories{path}", "contents"):
        if entry.get("is_directory"):
            _read_volume_folder(caller, entry["path"])
        else:
            caller.get(f"2.0/fs/files{entry['path']}")


def _schemas_of(caller: HistoryCaller, catalog: Json) -> list[Json]:
    schemas = listing(caller, f"{CATALOG_API}/schemas", "schemas", catalog_name=catalog["name"])
    return [schema for schema in schemas if schema["name"] != "information_schema"]


def _children_of(caller: HistoryCaller, schema: Json, plural: str) -> list[Json]:
    path = f"{CATALOG_API}/{plural}"
    return listing(caller, path, plural, catalog_name=schema["catalog_name"], schema_name=schema["name"])

"""This table says what a resource makes, by the names under which the rest of a module could refer to it."""

from collections.abc import Iterator

from fake_databricks.core.json_objects import Json
from tofu_harness.assume.things import COVERED_URL, PRINCIPAL, Key, workspace_path

_IN_A_SCHEMA = "catalog_name.schema_name.name"
_CREATIONS: dict[str, list[tuple[str, str]]] = {
    "user": [(PRINCIPAL, "user_name")],
    "group": [(PRINCIPAL, "display_name")],
    "service_principal": [(PRINCIPAL, "application_id"), (PRINCIPAL, "display_name")],
    "catalog": [("catalog", "name")],
    "schema": [("schema", "catalog_name.name")],
    "volume": [("volume", _IN_A_SCHEMA)],
    "sql_table": [("table", _IN_A_SCHEMA)],
    "table": [("table", _IN_A_SCHEMA)],
    "registered_model": [("model", _IN_A_SCHEMA)],
    "storage_credential": [("storage credential", "name")],
    "metastore_data_access": [("storage credential", "name")],
    "credential": [("credential", "name"), ("storage credential", "name")],
    "external_location": [("external location", "name"), (COVERED_URL, "url")],
    "connection": [("connection", "name")],
    "share": [("share", "name")],
    "metastore": [("metastore", "name"), ("metastore in", "region")],
    "mws_workspaces": [("workspace", "workspace_name")],
    "account_network_policy": [("network policy", "network_policy_id")],
    "cluster": [("cluster", "cluster_name")],
    "cluster_policy": [("cluster policy", "name")],
    "instance_pool": [("instance pool", "instance_pool_name")],
    "instance_profile": [("instance profile", "instance_profile_arn")],
    "sql_endpoint": [("warehouse", "name")],
    "job": [("job", "name")],
    "vector_search_endpoint": [("search endpoint", "name")],
    "secret_scope": [("secret scope", "name")],
    "secret": [("secret", "scope.key")],
    **{name: [("path", "path")] for name in ("notebook", "workspace_file", "directory", "repo", "file", "dbfs_file")},
}
"""Each pair is a kind, and the attributes that make up the name."""
_KEEP_THEIR_CASE = (
    *("cluster", "cluster policy", "instance pool", "instance profile", "warehouse", "job", "search endpoint"),
    *("metastore", "workspace", "network policy", COVERED_URL, "path", PRINCIPAL),
)


def made_by(type_name: str, values: Json) -> Iterator[Key]:
    """A name that is not known yet is left out."""
    for kind, attributes in _CREATIONS.get(type_name.removeprefix("databricks_"), ()):
        parts = [values.get(attribute) for attribute in attributes.split(".")]
        if all(parts):
            yield Key(kind, _spelt(type_name, kind, ("/" if kind == "secret" else ".").join(map(str, parts))))


def _spelt(type_name: str, kind: str, name: str) -> str:
    if type_name == "databricks_dbfs_file":
        return f"dbfs:{name}"
    if kind in ("path", COVERED_URL):
        return workspace_path(name)
    return name if kind in _KEEP_THEIR_CASE and type_name != "databricks_user" else name.lower()

"""Says which objects of the fake's inventory a resource stands for, so that a destroy can be held to them."""

from collections.abc import Iterator

from fake_databricks.core.names import path_parts
from tofu_harness.tofu.state import Resource

Item = tuple[str, str]

_SECURABLES = {kind: kind for kind in ("catalog", "schema", "volume", "storage_credential", "external_location")}
_SECURABLES |= {"sql_table": "table", "registered_model": "model"}
_BY_ID = {
    **{
        kind: kind.replace("_", " ")
        for kind in ("job", "cluster", "cluster_policy", "instance_pool", "pipeline", "repo")
    },
    **{kind: kind.replace("_", " ") for kind in ("query", "alert", "dashboard", "global_init_script", "secret_scope")},
    **dict.fromkeys(("user", "group", "service_principal"), "principal"),
    "sql_endpoint": "sql warehouse",
    "dbfs_file": "dbfs file",
}
_FILES = {"directory": "directory", "workspace_file": "file", "notebook": "notebook"}


def held_by(resource: Resource) -> Iterator[Item]:
    values = resource.values
    match resource.type.removeprefix("databricks_"):
        case kind if kind in _SECURABLES:
            yield _SECURABLES[kind], values["id"].lower()
        case kind if kind in _FILES:
            yield _FILES[kind], "/" + "/".join(path_parts(values["id"]))
        case kind if kind in _BY_ID:
            yield _BY_ID[kind], values["id"]
        case "secret":
            yield "secret", f"{values['scope']}/{values['key']}"
        case "tag_policy":
            yield "tag policy", values["tag_key"]
        case "connection":
            yield "connection", values["name"].lower()
        case "entity_tag_assignment":
            yield "tag", f"{values['entity_name'].lower()} {values['tag_key']}"
        case "grant" | "grants":
            securable = values["id"].split("/")[1].lower()
            yield from (("grant", f"{securable} to {each['principal']}") for each in values.get("grant") or [values])

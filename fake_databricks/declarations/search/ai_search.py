"""This module serves the AI Search API, which names vector search's endpoints and indexes by paths."""

from fake_databricks.core.clock import timestamp_of
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit, pick
from fake_databricks.declarations.refusals import not_found
from fake_databricks.declarations.relatives import call_on
from fake_databricks.declarations.search.indexes import add_index, remove_index, sync_index
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Service
from fake_databricks.resources.masks import EVERYTHING, masked
from fake_databricks.workspace import Workspace

_ENDPOINTS = "vector_search_endpoints"
_INDEXES = "vector_search_indexes"
_CHANGEABLE = ("budget_policy_id", "custom_tags", "replica_count", "target_qps", "usage_policy_id")
_SPECS = ("delta_sync_index_spec", "direct_access_index_spec")
_OLD_MODEL_FIELD = "embedding_model_endpoint_name"
_NEW_MODEL_FIELD = "embedding_model_endpoint"


def _own_names(call: Call[Workspace], path: str) -> list[str]:
    """Gives the names after the workspace's in a path such as `workspaces/1/endpoints/documents`."""
    workspace_id, *names = path.split("/")[1::2]
    if workspace_id != str(call.host.id):
        raise not_found(f"The path {path} is not in this workspace, whose id is {call.host.id}.")
    return names


def _endpoint_name(call: Call[Workspace], path: str) -> str:
    name: str = call.services[_ENDPOINTS].get(_own_names(call, path)[0])["name"]
    return name


def _endpoint_path(call: Call[Workspace], endpoint_name: str) -> str:
    return f"workspaces/{call.host.id}/endpoints/{endpoint_name}"


def _shown_endpoint(call: Call[Workspace], name: str) -> Json:
    endpoint = call_on(call, _ENDPOINTS).shown(name)
    return omit(endpoint, "creation_timestamp", "last_updated_timestamp", "num_indexes") | {
        "name": _endpoint_path(call, name),
        "create_time": timestamp_of(endpoint["creation_timestamp"]),
        "update_time": timestamp_of(endpoint["last_updated_timestamp"]),
        "index_count": endpoint["num_indexes"],
    }


def _create_endpoint(call: Call[Workspace], parent: str, endpoint_id: str, **fields: object) -> Json:
    _own_names(call, parent)
    standard.add(call_on(call, _ENDPOINTS), pick(fields, "endpoint_type", *_CHANGEABLE) | {"name": endpoint_id})
    return _shown_endpoint(call, endpoint_id)


def _get_endpoint(call: Call[Workspace], name: str) -> Json:
    endpoint_name = _endpoint_name(call, name)
    endpoint = _shown_endpoint(call, endpoint_name)
    call_on(call, _ENDPOINTS).polled(endpoint_name)
    return endpoint


def _update_endpoint(call: Call[Workspace], name: str, update_mask: str, **fields: object) -> Json:
    endpoint_name = _endpoint_name(call, name)
    mask = ",".join(_CHANGEABLE) if update_mask == EVERYTHING else update_mask
    if not set(mask.split(",")) <= set(_CHANGEABLE):
        raise InvalidParameter(f"Invalid update mask: only {', '.join(_CHANGEABLE)} can be updated.")
    changed = masked(call.services[_ENDPOINTS].get(endpoint_name), fields, mask)
    standard.save(call_on(call, _ENDPOINTS), endpoint_name, changed)
    return _shown_endpoint(call, endpoint_name)


def _delete_endpoint(call: Call[Workspace], name: str) -> None:
    call.services.delete(_ENDPOINTS, _endpoint_name(call, name))


def _list_endpoints(call: Call[Workspace], parent: str) -> Json | list[Json]:
    _own_names(call, parent)
    return call.page(call.services[_ENDPOINTS].ids(), str, lambda name: _shown_endpoint(call, name))


def _with_model_field(index: Json, old_name: str, new_name: str) -> Json:
    """The two APIs have different names for the field that holds a column's embedding model."""
    renamed = dict(index)
    for field, spec in pick(index, *_SPECS).items():
        if columns := spec.get("embedding_source_columns"):
            columns = [{new_name if key == old_name else key: value for key, value in each.items()} for each in columns]
            renamed[field] = spec | {"embedding_source_columns": columns}
    return renamed


def _index_name(call: Call[Workspace], path: str) -> str:
    endpoint_name, index_name = _own_names(call, path)
    if call.services[_INDEXES].get(index_name)["endpoint_name"] != endpoint_name:
        raise call.services[_INDEXES].missing(path)
    return index_name


def _shown_index(call: Call[Workspace], name: str) -> Json:
    index = _with_model_field(call.services[_INDEXES].get(name), _OLD_MODEL_FIELD, _NEW_MODEL_FIELD)
    endpoint_path = _endpoint_path(call, index["endpoint_name"])
    return omit(index, "endpoint_name") | {
        "name": f"{endpoint_path}/indexes/{name}",
        "endpoint": index["endpoint_name"],
    }


def _create_index(call: Call[Workspace], parent: str, index_id: str, **fields: object) -> Json:
    sent = pick(fields, "index_type", "index_subtype", "primary_key", *_SPECS)
    index = sent | {"name": index_id, "endpoint_name": _endpoint_name(call, parent)}
    add_index(call_on(call, _INDEXES), _with_model_field(index, _NEW_MODEL_FIELD, _OLD_MODEL_FIELD))
    return _shown_index(call, index_id)


def _get_index(call: Call[Workspace], name: str) -> Json:
    index_name = _index_name(call, name)
    index = _shown_index(call, index_name)
    call_on(call, _INDEXES).polled(index_name)
    return index


def _delete_index(call: Call[Workspace], name: str) -> None:
    remove_index(call_on(call, _INDEXES), _index_name(call, name))


def _sync_index(call: Call[Workspace], name: str) -> None:
    sync_index(call_on(call, _INDEXES), _index_name(call, name))


def _list_indexes(call: Call[Workspace], parent: str) -> list[Json]:
    endpoint_name = _endpoint_name(call, parent)
    indexes = [index for index in call.services[_INDEXES].all() if index["endpoint_name"] == endpoint_name]
    return [_shown_index(call, index["name"]) for index in indexes]


AI_SEARCH_ENDPOINTS = Service(
    sdk="ai_search",
    name="ai_search_endpoints",
    path_forms={"parent": "workspaces/*", "name": "workspaces/*/endpoints/*"},
    functions={
        "create_endpoint": _create_endpoint,
        "get_endpoint": _get_endpoint,
        "update_endpoint": _update_endpoint,
        "delete_endpoint": _delete_endpoint,
        "list_endpoints": _list_endpoints,
    },
)
AI_SEARCH_INDEXES = Service(
    sdk="ai_search",
    name="ai_search_indexes",
    path_forms={"parent": "workspaces/*/endpoints/*", "name": "workspaces/*/endpoints/*/indexes/*"},
    functions={
        "create_index": _create_index,
        "get_index": _get_index,
        "delete_index": _delete_index,
        "sync_index": _sync_index,
        "list_indexes": _list_indexes,
    },
)

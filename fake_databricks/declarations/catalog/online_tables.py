"""This module declares online tables. One goes through its provisioning, and holds no rows.

It is a foreign table of its schema too, so that it can be listed and granted on.
"""

from fake_databricks.core.errors import AlreadyExists, InvalidParameter
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.declarations.catalog_entries import add_foreign_table, delete_with_entry
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, Progress, Resource, Scope
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.workspace import Workspace

_SCHEDULES = ("run_triggered", "run_continuously")


def _create(call: Call[Workspace], name: str, spec: Json) -> Json:
    metastore = call.host.metastore
    full_name = name.lower()
    if full_name in call.collection:
        raise AlreadyExists(f"Online table '{full_name}' already exists.")
    _check_spec(metastore, spec)
    add_foreign_table(call, full_name, full_name)
    pipeline_id = call.services.ids.uuid("online table pipeline", full_name)
    return call.shown(standard.add(call, {"name": full_name, "spec": spec | {"pipeline_id": pipeline_id}}))


def _get(call: Call[Workspace], name: str) -> Json:
    shown = call.shown(name.lower())
    call.polled(name.lower())
    return shown


def _delete(call: Call[Workspace], name: str) -> None:
    delete_with_entry(call, name.lower())


def _check_spec(metastore: Metastore, spec: Json) -> None:
    source = metastore.find("table", required(spec, "source_table_full_name", "spec."))
    metastore.access.require(source, "SELECT")
    for column_name in spec.get("primary_key_columns", ()):
        if source.column(column_name) is None:
            raise InvalidParameter(f"{metastore.tree.title(source)} has no column '{column_name}'.")
    if len(pick(spec, *_SCHEDULES)) > 1:
        raise InvalidParameter(f"An online table cannot have both {' and '.join(_SCHEDULES)}.")


def _show(call: Call[Workspace], table: Json) -> Json:
    shown = table | {"table_serving_url": f"{call.host.url}/api/2.0/online-tables/{table['name']}/data"}
    if "run_continuously" in table["spec"] and table["unity_catalog_provisioning_state"] == "ACTIVE":
        shown["status"] = {"detailed_state": "ONLINE_CONTINUOUS_UPDATE"}
    return shown


def _in_state(state: str, **status: str) -> Json:
    return {"unity_catalog_provisioning_state": state, "status": status}


ONLINE_TABLES = Resource(
    sdk="online_tables",
    scope=Scope.METASTORE,
    title="Online table",
    inventory_kind="online table",
    methods=Methods(update=None, list=None),
    id=Id("name", "given"),
    read_only=("table_serving_url",),
    functions={"create": _create, "get": _get, "delete": _delete},
    show=_show,
    on_create=Progress(
        working=_in_state("PROVISIONING", detailed_state="PROVISIONING"),
        done=_in_state("ACTIVE", detailed_state="ONLINE_NO_PENDING_UPDATE"),
        failed=lambda message: _in_state("FAILED", detailed_state="OFFLINE_FAILED", message=message),
    ),
    duplicate_error=AlreadyExists,
    terraform={"databricks_online_table": "{id}"},
    example=Example(
        {
            "name": "main.default.orders_online",
            "spec": {
                "source_table_full_name": "main.default.orders",
                "primary_key_columns": ["id"],
                "run_triggered": {},
            },
        }
    ),
)

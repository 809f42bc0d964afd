"""This module declares the primary and foreign keys of tables. They are the same keys that SQL adds and drops."""

from collections.abc import Iterator
from dataclasses import replace

from fake_databricks.core.errors import InvalidParameter, NotFound
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.core.sql.errors import SqlError
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Scope, Service
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Constraint, Securable
from fake_databricks.services.sql.statements import constraints
from fake_databricks.workspace import Workspace


def _create(call: Call[Workspace], full_name_arg: str, constraint: Json) -> Json:
    metastore = call.host.metastore
    table = metastore.find_owned("table", full_name_arg)
    if table.is_view:
        raise InvalidParameter("A constraint cannot be declared on a view.")
    try:
        table = constraints.with_key(table, _read_key(metastore, constraint))
    except SqlError as error:
        raise InvalidParameter(str(error)) from None
    return metastore.change(table).constraints[-1].describe()


def _read_key(metastore: Metastore, constraint: Json) -> Constraint:
    given = pick(constraint, "primary_key_constraint", "foreign_key_constraint")
    if len(given) != 1:
        raise InvalidParameter("A constraint needs exactly one of primary_key_constraint and foreign_key_constraint.")
    [(field, sent)] = given.items()
    name = required(sent, "name", f"{field}.").lower()
    key = Constraint(name, tuple(required(sent, "child_columns", f"{field}.")), rely=sent.get("rely", False))
    if field == "primary_key_constraint":
        return replace(key, timeseries_columns=tuple(sent.get("timeseries_columns", ())))
    parent = metastore.find_owned("table", required(sent, "parent_table", f"{field}."))
    parent_name = metastore.tree.full_name(parent)
    parent_columns = tuple(required(sent, "parent_columns", f"{field}."))
    constraints.check_reference(parent, parent_name, parent_columns, len(key.columns))
    return replace(key, parent=parent_name, parent_columns=parent_columns)


def _delete(call: Call[Workspace], full_name: str, constraint_name: str, cascade: bool = False) -> None:
    metastore = call.host.metastore
    table = metastore.find_owned("table", full_name)
    key = next((key for key in table.constraints if key.name == constraint_name.lower()), None)
    if key is None:
        raise NotFound(f"{metastore.tree.title(table)} has no constraint '{constraint_name}'.")
    table_name = metastore.tree.full_name(table)
    children = list(_tables_that_refer_to(metastore, table_name)) if constraints.is_primary(key) else []
    if children and not cascade:
        raise InvalidParameter(f"{len(children)} table(s) refer to the key '{key.name}'. Use the cascade option.")
    for child in children:
        metastore.access.require_owner(child)

    for child in children:
        other_keys = tuple(other for other in child.constraints if other.parent != table_name)
        metastore.change(replace(child, constraints=other_keys))
    table = metastore.tree[table.id]  # It may have referred to itself.
    metastore.change(replace(table, constraints=tuple(other for other in table.constraints if other != key)))


def _tables_that_refer_to(metastore: Metastore, table_name: str) -> Iterator[Securable]:
    for table in metastore.tree.of_kind(metastore.root, "table"):
        if any(key.parent == table_name for key in table.constraints):
            yield table


TABLE_CONSTRAINTS = Service(
    sdk="table_constraints", scope=Scope.METASTORE, functions={"create": _create, "delete": _delete}
)

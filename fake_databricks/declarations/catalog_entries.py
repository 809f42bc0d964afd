"""Some documents are also objects of Unity Catalog, so that they take a name there and can be granted on."""

from contextlib import suppress

from fake_databricks.core.errors import InvalidParameter, NotFound
from fake_databricks.core.names import name_problem
from fake_databricks.services.catalog.kinds import SecurableKind
from fake_databricks.services.catalog.metastore import Metastore

_DATABASE_CATALOG = "MANAGED_ONLINE_CATALOG"
_PARTS_OF_A_FULL_NAME = 3


def add_database_catalog(metastore: Metastore, name: str) -> None:
    info = {"catalog_type": _DATABASE_CATALOG, "securable_type": "CATALOG", "isolation_mode": "OPEN"}
    metastore.add(metastore.root, "catalog", name, info)


def add_foreign_table(metastore: Metastore, full_name: str) -> None:
    """Adds a table whose rows lie elsewhere. A database's catalog gets the schema too, if it lacks it."""
    catalog_name, schema_name, name = split_full_name(full_name)
    catalog = metastore.find("catalog", catalog_name)
    is_database = catalog.info.get("catalog_type") == _DATABASE_CATALOG
    if is_database and not metastore.tree.child(catalog, "schema", schema_name.lower()):
        metastore.create_schema({"catalog_name": catalog_name, "name": schema_name})
    metastore.add(metastore.find("schema", f"{catalog_name}.{schema_name}"), "table", name, {"table_type": "FOREIGN"})


def drop_entry(metastore: Metastore, kind: SecurableKind, full_name: str) -> None:
    """A client may have dropped it already, through Unity Catalog."""
    with suppress(NotFound):
        metastore.drop(metastore.find(kind, full_name), force=True)


def split_full_name(full_name: str) -> list[str]:
    parts = full_name.split(".")
    if len(parts) != _PARTS_OF_A_FULL_NAME or any(map(name_problem, parts)):
        raise InvalidParameter("The name must have the form <catalog>.<schema>.<name>.")
    return parts

"""This module reads the objects of Unity Catalog and their grants. It runs no query, so it meets no row."""

from fake_databricks.account import FIRST_WORKSPACE_ID
from fake_databricks.capture.fields import kept_fields
from fake_databricks.capture.gaps import GapKind
from fake_databricks.capture.survey import Survey, with_progress
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.services.catalog.rules import INFORMATION_SCHEMA, SYSTEM_CATALOG
from fake_databricks.services.catalog.tree import LEGACY_CATALOG

_IN_PAGES: Json = {"max_results": 0}
"""This asks for pages of the service's own size. Without it, a long listing comes whole or not at all."""
_IN_THE_METASTORE: dict[str, tuple[str, Json]] = {
    "storage_credentials": ("list", _IN_PAGES),
    "credentials": ("list_credentials", {"purpose": "SERVICE"}),
    "external_locations": ("list", _IN_PAGES),
    "connections": ("list", _IN_PAGES),
    "catalogs": ("list", _IN_PAGES),
    "shares": ("list_shares", _IN_PAGES),
    "recipients": ("list", _IN_PAGES),
    "tag_policies": ("list_tag_policies", {}),
}
_IN_A_SCHEMA: dict[str, Json] = {"volumes": {}, "tables": _IN_PAGES, "functions": _IN_PAGES, "registered_models": {}}
_SECURABLE_TYPES = {
    "storage_credentials": "storage_credential",
    "credentials": "credential",
    "external_locations": "external_location",
    "connections": "connection",
    "catalogs": "catalog",
    "schemas": "schema",
    "volumes": "volume",
    "tables": "table",
    "functions": "function",
    "registered_models": "function",
}
_CATALOGS_OF_DATABRICKS = (SYSTEM_CATALOG, "samples")


def read_securables(survey: Survey, metastore: Json) -> None:
    """`metastore` is the summary, which is empty if the workspace has not given one."""
    metastore_id = metastore.get("metastore_id")
    if metastore_id:
        entry = pick(metastore, "metastore_id", "name") | {"workspace_ids": [FIRST_WORKSPACE_ID]}
        survey.existing["account.metastores"].append(entry)
    for service, (method, arguments) in with_progress("the metastore", _IN_THE_METASTORE.items()):
        survey.take(service, survey.reader.listing(f"{service}.{method}", **arguments))
    for catalog_name in with_progress("catalogs", _catalogs_to_open(survey)):
        schemas = survey.reader.listing("schemas.list", catalog_name=catalog_name, **_IN_PAGES)
        survey.take("schemas", (each for each in schemas if each.get("name") != INFORMATION_SCHEMA), catalog_name)
    _mark_missing_default_schemas(survey)
    for schema in with_progress("schemas", survey.existing["schemas"]):
        _read_contents(survey, schema["full_name"])
    _read_grants(survey, metastore_id)


def _catalogs_to_open(survey: Survey) -> list[str]:
    """The workspace's own come first, so that the limit cuts off those of Databricks."""
    if survey.bounds.catalogs:
        return list(dict.fromkeys(map(str.lower, survey.bounds.catalogs)))
    names = []
    for catalog in survey.existing["catalogs"]:
        if catalog.get("catalog_type") == "FOREIGN_CATALOG":  # Listing it may call the database behind it.
            survey.gaps.add(GapKind.CUT_OFF, "the contents of foreign catalogs (--catalog)", catalog["name"])
        elif catalog["name"] != LEGACY_CATALOG:
            names.append(catalog["name"])
    return sorted(names, key=lambda name: name in _CATALOGS_OF_DATABRICKS)


def _mark_missing_default_schemas(survey: Survey) -> None:
    """The fake gives a catalog the schema `default`, unless it is told that this was dropped."""
    schema_names = {schema["full_name"] for schema in survey.existing["schemas"]}
    for catalog in survey.existing["catalogs"]:
        name = catalog["name"]
        if ("schemas", name) in survey.fully_listed and f"{name}.default" not in schema_names:
            catalog["has_default_schema"] = False


def _read_contents(survey: Survey, full_name: str) -> None:
    catalog_name, _, schema_name = full_name.partition(".")
    for service, arguments in _IN_A_SCHEMA.items():
        if len(survey.existing[service]) >= survey.bounds.limit:
            survey.cut_off(service, full_name)
            continue
        listing = survey.reader.listing(
            f"{service}.list", catalog_name=catalog_name, schema_name=schema_name, **arguments
        )
        survey.take(service, listing, full_name)


def _read_grants(survey: Survey, metastore_id: str | None) -> None:
    targets = [("metastore", metastore_id)] if metastore_id else []
    for service, securable_type in _SECURABLE_TYPES.items():
        targets += [(securable_type, entry.get("full_name") or entry["name"]) for entry in survey.existing[service]]
    for securable_type, full_name in with_progress("grants", targets):
        if full_name == LEGACY_CATALOG and securable_type == "catalog":
            continue
        target: Json = {"securable_type": securable_type, "full_name": full_name}
        with survey.trying(f"the grants on a {securable_type}", full_name):
            listing = survey.reader.listing("grants.get", "privilege_assignments", **target, **_IN_PAGES)
            # A principal that was deleted has no name.
            if assignments := [each for each in listing if each.get("principal") and each.get("privileges")]:
                survey.existing["grants"].append(kept_fields("grants", target | {"privilege_assignments": assignments}))

"""This module turns the value of an attribute into the objects that it names."""

import re
from collections.abc import Callable
from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from tofu_harness.assume import things
from tofu_harness.assume.things import Key, Thing
from tofu_harness.invent.blanks import drawn, drawn_uuid

_CLOUD_URL = re.compile(r"(?:s3[an]?|abfss|gs|r2)://[^/]+.*")
_HOME = re.compile(r"/Users/([^/]+@[^/]+)/")


class Named(NamedTuple):
    """This is one attribute's value."""

    text: str
    beside: Json
    """This is the block that has the attribute."""
    resource: Json


Found = Thing | list[Thing] | None
Finder = Callable[[Named], Found]


def by(kind: str, service: str, field: str) -> Finder:
    return lambda named: Thing(Key(kind, named.text), service, {field: named.text})


def by_number(kind: str, service: str, field: str) -> Finder:
    find = by(kind, service, field)
    return lambda named: find(named) if named.text.isdecimal() else None


def of_text(make: Callable[[str], Found]) -> Finder:
    return lambda named: make(named.text)


def in_the_account(make: Callable[[str], Thing]) -> Finder:
    return lambda named: things.in_the_account(make(named.text))


def _principal_with_id(make: Callable[[str], Thing], name_for: Callable[[str], str]) -> Callable[[str], Thing]:
    def find(principal_id: str) -> Thing:
        named = make(name_for(principal_id))
        return named._replace(key=Key(things.PRINCIPAL, principal_id), entry={"id": principal_id, **named.entry})

    return find


USER_BY_ID = _principal_with_id(things.user, "user{}@example.com".format)
GROUP_BY_ID = _principal_with_id(things.group, "group{}".format)
SERVICE_PRINCIPAL_BY_ID = _principal_with_id(things.service_principal, drawn_uuid)


def service_principal_shown_as(name: str) -> Thing:
    return Thing(
        Key(things.PRINCIPAL, name), "service_principals", {"displayName": name, "applicationId": drawn_uuid(name)}
    )


def in_a_rule_set(named: Named) -> Found:
    collection, _, name = named.text.partition("/")
    make = {"users": things.user, "groups": things.group, "servicePrincipals": things.service_principal}.get(collection)
    return things.in_the_account(make(name)) if make else None


def _securable(kind: str, service: str, parts: int = 1) -> Finder:
    return lambda named: things.securable(kind, service, named.text) if named.text.count(".") == parts - 1 else None


CATALOG = _securable("catalog", "catalogs")
SCHEMA = _securable("schema", "schemas", 2)
TABLE = _securable("table", "tables", 3)
VOLUME = _securable("volume", "volumes", 3)
STORAGE_CREDENTIAL = _securable("storage credential", "storage_credentials")
CONNECTION = _securable("connection", "connections")


def schema_beside(named: Named) -> Found:
    catalog = named.beside.get("catalog_name")
    return SCHEMA(named._replace(text=f"{catalog}.{named.text}")) if isinstance(catalog, str) and catalog else None


def location_named(named: Named) -> Found:
    location = things.securable("external location", "external_locations", named.text)
    return location._replace(entry=location.entry | {"url": None})


def location_around(named: Named, rule: str = "storage-path-in-location") -> Found:
    if not _CLOUD_URL.fullmatch(named.text):
        return None
    url = named.text.rstrip("/")
    entry = {"name": f"assumed_{drawn(url, 'letters', 6)}", "url": url, "credential_name": "assumed_credential"}
    return Thing(Key(things.COVERED_URL, url), "external_locations", entry, rule=rule)


BY_SECURABLE_TYPE = {
    "catalog": CATALOG,
    "schema": SCHEMA,
    "table": TABLE,
    "volume": VOLUME,
    "function": _securable("function", "functions", 3),
    "model": _securable("model", "registered_models", 3),
    "external_location": location_named,
    "storage_credential": STORAGE_CREDENTIAL,
    "credential": _securable("credential", "credentials"),
    "foreign_connection": CONNECTION,
    "share": _securable("share", "shares"),
}


def of_the_type_beside(field: str) -> Finder:
    def find(named: Named) -> Found:
        finder = BY_SECURABLE_TYPE.get(str(named.beside.get(field) or "catalog").lower().removesuffix("s"))
        return finder(named) if finder else None

    return find


def notebook(named: Named) -> Found:
    is_in_git = named.beside.get("source") == "GIT" or not named.text.startswith("/")
    return None if is_in_git else things.in_the_tree(named.text, "NOTEBOOK")


def file(named: Named) -> Found:
    if named.beside.get("source") == "GIT" or not (file := things.stored_file(named.text)):
        return None
    return [*volume_around(named), file]


def volume_around(named: Named) -> list[Thing]:
    match named.text.removeprefix("dbfs:").split("/"):
        case ["", "Volumes", catalog, schema, volume, *_]:
            return [things.securable("volume", "volumes", f"{catalog}.{schema}.{volume}")]
    return []


def watched_folder(named: Named) -> Found:
    return volume_around(named) or location_around(named, "job-trigger-path-exists")


def owner_of_home(named: Named) -> Found:
    home = _HOME.match(things.workspace_path(named.text))
    return things.user(home[1]) if home else None


def job_named(named: Named) -> Found:
    return Thing(Key("job", named.text), "jobs", {"settings": {"name": named.text}})


def policy_named(named: Named) -> Found:
    return Thing(Key("cluster policy", named.text), "cluster_policies", {"name": named.text, "definition": None})


def scope(named: Named) -> Found:
    return Thing(Key("secret scope", named.text.lower()), "secrets", {"name": named.text})


def connectivity_config(named: Named) -> Found:
    entry = {"network_connectivity_config_id": named.text, "region": named.resource.get("aws_region")}
    return Thing(Key("network connectivity config", named.text), "account.network_connectivity", entry)


def encryption_key(use_case: str, named: Named) -> Found:
    """One key may serve both purposes."""
    fields = ("managed_services_customer_managed_key_id", "storage_customer_managed_key_id")
    use_cases = ["MANAGED_SERVICES", "STORAGE"] if len({named.beside.get(each) for each in fields}) == 1 else [use_case]
    entry = {"customer_managed_key_id": named.text, "use_cases": use_cases}
    return Thing(Key("encryption key", named.text), "account.encryption_keys", entry)


def own_metastore(named: Named) -> Found:
    return Thing(
        Key("metastore", named.text), "account.metastores", {"metastore_id": named.text, "workspace_ids": None}
    )


CLUSTER = by("cluster", "clusters", "cluster_id")
POLICY = by("cluster policy", "cluster_policies", "policy_id")
POOL = by("instance pool", "instance_pools", "instance_pool_id")
WAREHOUSE = by("warehouse", "warehouses", "id")
JOB = by_number("job", "jobs", "job_id")
PIPELINE = by("pipeline", "pipelines", "id")

"""These rules say where in cloud storage an object may lie. The REST API and SQL statements both come here."""

import re
from itertools import chain
from typing import NamedTuple

from fake_databricks.core.errors import ApiError, NotFound, PermissionDenied
from fake_databricks.core.rules import documented, guessed, reported, rule
from fake_databricks.services.catalog import paths
from fake_databricks.services.catalog.kinds import SecurableKind
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.catalog.tree import Tree

_PATH_RULES = documented("docs.databricks.com/aws/en/volumes/paths")
_URL_FORMS = documented("Provider, external_location.md, url")
_STORAGE_URL = re.compile(r"(?:(?:s3[an]?|gs|r2)://[^/:]+|abfss://[^/@:]+@[^/@]+)(?:/.*)?", re.IGNORECASE | re.DOTALL)
_AT_A_BLOB_ENDPOINT = re.compile(r"abfss://[^/@]+@[^/.]+\.blob\.", re.IGNORECASE)
_CLOUDS_BY_SCHEME = {"abfss": "azure", "gs": "gcp"}
"""S3 and R2 can be reached from every cloud."""


class Claim(NamedTuple):
    """A claim is an object's wish to use a path."""

    tree: Tree
    kind: SecurableKind
    url: str
    metastore_root: str | None
    own_id: str = ""
    """An object that moves does not stand in its own way."""
    credential_name: str | None = None
    """A table may bring its own credential, and then needs no external location."""

    @property
    def is_for_managed_storage(self) -> bool:
        return self.kind in ("catalog", "schema")

    @property
    def taken_url(self) -> str:
        """A catalog or a schema takes only a new folder below its storage root, so others may share the root."""
        return paths.managed_folder(self.url, self.kind, "new") if self.is_for_managed_storage else self.url

    def rival(self, use: paths.PathUse) -> Securable | None:
        """Finds another object whose path is this one, lies above it or lies below it."""
        overlapping = chain(self.tree.around(self.taken_url, use), self.tree.within(self.taken_url, use))
        return next((each for each in overlapping if each.id != self.own_id), None)

    def overlap(self, with_what: str) -> str:
        call = ("Update" if self.own_id else "Create") + self.kind.title().replace("_", "")
        return f"Input path url '{self.url}' overlaps with {with_what} within '{call}' call."


@rule("storage-url-form", _URL_FORMS, "Write the whole URL, with its scheme and its bucket or container.")
def _has_form(kind: SecurableKind, url: str, own_cloud: str) -> str | None:
    """A path in Unity Catalog starts with `s3://bucket`, `abfss://container@host`, `gs://bucket` or `r2://bucket`."""
    is_dbfs_location = kind == "external_location" and url.startswith("dbfs:/")
    if is_dbfs_location or _STORAGE_URL.fullmatch(url):
        return None
    return (
        f"'{url}' is not a valid cloud storage URL. It must have the form s3://bucket/path, "
        "abfss://container@host/path, gs://bucket/path or r2://bucket/path."
    )


@rule("storage-url-encoding", _URL_FORMS, "Write a space as `%20`, and `&` as `%26`.", effect="finding")
def _is_encoded(kind: SecurableKind, url: str, own_cloud: str) -> str | None:
    """A space or an `&` in a path is percent-encoded."""
    if " " in url or "&" in url:
        return f"The URL '{url}' has a character that is not percent-encoded."
    return None


@rule(
    "storage-url-blob-endpoint",
    guessed("An abfss URL is served by the Data Lake endpoint of a storage account"),
    "Use the host with `.dfs.` in place of `.blob.`.",
    effect="finding",
)
def _avoids_the_blob_endpoint(kind: SecurableKind, url: str, own_cloud: str) -> str | None:
    """An `abfss` URL does not name the Blob endpoint of its storage account."""
    return f"The URL '{url}' names a Blob endpoint." if _AT_A_BLOB_ENDPOINT.match(url) else None


@rule("storage-url-cloud", _URL_FORMS, "Correct the URL, or set `cloud` in the workspace file.", effect="strict")
def _is_of_this_cloud(kind: SecurableKind, url: str, own_cloud: str) -> str | None:
    """An `abfss` URL is used only on Azure, and a `gs` URL only on Google Cloud."""
    cloud = _CLOUDS_BY_SCHEME.get(paths.scheme_of(url), own_cloud)
    if cloud != own_cloud:
        return f"The URL '{url}' is storage of {cloud}, but the metastore is on {own_cloud}."
    return None


@rule(
    "storage-path-in-location",
    documented("SDK, volumes.create, tables.create, catalogs.create and schemas.create"),
    "Correct the path, make this resource depend on its external location, or list that under `existing`.",
    effect="strict",
)
def _lies_in_a_location(claim: Claim) -> ApiError | None:
    """An external table or volume, and the storage root of a catalog or a schema, lie in an external location."""
    if claim.credential_name or claim.tree.location_covering(claim.url):
        return None
    if claim.kind == "table":
        message = f"No parent external location was found for path '{claim.url}'."
        return ApiError(message, code="NO_PARENT_EXTERNAL_LOCATION_FOR_PATH")
    return NotFound(f"External Location '{claim.url}' does not exist.", code="EXTERNAL_LOCATION_DOES_NOT_EXIST")


@rule(
    "table-credential-exists",
    documented("Provider, sql_table.md, storage_credential_name"),
    "Correct the name, make the table depend on the credential, or list that under `existing`.",
    effect="strict",
)
def _has_its_credential(claim: Claim) -> NotFound | None:
    """The storage credential that an external table names exists."""
    name = claim.credential_name
    if name and not claim.tree.child(claim.tree.root, "storage_credential", name.lower()):
        return NotFound(f"Storage Credential '{name}' does not exist.", code="STORAGE_CREDENTIAL_DOES_NOT_EXIST")
    return None


@rule("storage-data-overlap", _PATH_RULES, "Give each table and volume a folder of its own, beside the others.")
def _overlaps_no_data(claim: Claim) -> str | None:
    """No table, volume or managed storage lies at, above or below the path of an external table or volume."""
    if rival := claim.rival("external data"):
        conflict = f"Conflicting tables/volumes: {claim.tree.full_name(rival)}."
        return f"{claim.overlap('other external tables or volumes')} {conflict}"
    return None


@rule("storage-managed-overlap", _PATH_RULES, "Use a folder beside the managed storage, neither above it nor in it.")
def _overlaps_no_managed_storage(claim: Claim) -> str | None:
    """No table, volume or storage root lies at, above or below the managed storage of another object.

    A catalog's or a schema's managed storage is its folder under `__unitystorage`, and not all of its storage root.
    """
    if rival := claim.rival("managed root"):
        return f"{claim.overlap('managed storage')} Conflicting {rival.kind}: {claim.tree.full_name(rival)}."
    root = claim.metastore_root
    if root and (paths.is_within(claim.taken_url, root) or paths.is_within(root, claim.taken_url)):
        return f"{claim.overlap('managed storage')} The metastore's storage root is '{root}'."
    return None


@rule("location-overlap", _PATH_RULES, "Use the location that is there, or a URL beside it.")
def _overlaps_no_location(claim: Claim) -> str | None:
    """No external location lies at, above or below another."""
    if rival := claim.rival("location"):
        return f"{claim.overlap('an existing external location')} Conflicting location: {rival.name}."
    return None


@rule(
    "location-metastore-overlap",
    documented("docs.databricks.com/aws/connect/unity-catalog/cloud-storage/managed-storage"),
    "Use a URL beside the metastore's storage root.",
)
def _spares_the_metastore(claim: Claim) -> str | None:
    """No external location lies in the metastore's storage root, or above one that has a credential of its own."""
    root = claim.metastore_root
    if not root:
        return None
    has_credential = "storage_root_credential_id" in claim.tree.root.info
    if paths.is_within(claim.url, root) or (has_credential and paths.is_within(root, claim.url)):
        return f"{claim.overlap('managed storage')} The metastore's storage root is '{root}'."
    return None


@rule(
    "location-read-only",
    reported("Users quote `User cannot write to a read-only external location`"),
    "Use a location that can be written to, or take `read_only` off this one and its credential.",
    error=PermissionDenied,
)
def can_be_written(tree: Tree, url: str) -> str | None:
    """A location that is read-only, or whose credential is, takes no managed storage, no rows and no files."""
    location = tree.location_covering(url)
    if location is None:
        return None
    credential = tree.child(tree.root, "storage_credential", location.info["credential_name"].lower())
    if location.info.get("read_only") or (credential and credential.info.get("read_only")):
        return f"User cannot write to a read-only external location {location.name}."
    return None


URL_CHECKS = (_has_form, _is_encoded, _avoids_the_blob_endpoint, _is_of_this_cloud)
LOCATION_CHECKS = (_overlaps_no_location, _spares_the_metastore)
DATA_CHECKS = (_has_its_credential, _overlaps_no_data, _overlaps_no_managed_storage, _lies_in_a_location)
"""These are for an external table or volume, and for the storage root of a catalog or a schema."""

"""This table has the attributes whose name and use do not show what they hold. The first row that fits wins."""

from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from tofu_harness.invent.values import TIMESTAMP

WORKSPACE_TYPE = "azurerm_databricks_workspace"
"""Each object of this type is one of the fake's workspaces."""
PREFIX_ARGUMENTS = ("name_prefix", "bucket_prefix")
NAMING_ARGUMENTS = ("name", "bucket", "account_id", "display_name", *PREFIX_ARGUMENTS)
"""The first of these that is set is the name that an object's id and ARN show."""


class Known(NamedTuple):
    """A text in `value` is a template. It may name an argument that the block sets, as `{letters{length}}` does."""

    value: Any = None
    same_as: str | None = None
    """This names an argument whose value it takes, if that is set."""
    is_default: bool = False
    """Whether the real provider knows it at the plan."""


_EMPTY_POLICY = '{"Version": "2012-10-17", "Statement": []}'
_ZONES = ["{region}a", "{region}b", "{region}c"]
_TABLE = {
    "*.tags": Known({}, is_default=True),
    "*.labels": Known({}, is_default=True),
    "*.tags_all": Known({}, same_as="tags"),
    "aws_iam_*.path": Known("/", is_default=True),
    "aws_iam_policy_document.*json": Known(_EMPTY_POLICY),
    "aws_availability_zones.names": Known(_ZONES),
    "aws_availability_zones.zone_ids": Known(_ZONES),
    "aws_caller_identity.arn": Known("arn:aws:iam::123456789012:role/{name}"),
    "aws_partition.dns_suffix": Known("amazonaws.com"),
    "aws_region.id": Known("{region}"),
    "aws_region.name": Known("{region}"),
    "aws_kms_alias.arn": Known("arn:aws:kms:{region}:123456789012:{name}"),
    "aws_kms_key.*id": Known("{uuid}"),
    f"{WORKSPACE_TYPE}.workspace_id": Known("{own_workspace_id}"),
    f"{WORKSPACE_TYPE}.workspace_url": Known("{own_workspace_host}"),
    "azapi_resource.id": Known("{parent_id}/providers/{type}/{name}"),
    "azuread_*.id": Known("{uuid}"),
    "azuread_group.members": Known(["{uuid}"]),
    "google_project.number": Known("{digits12}"),
    "google_service_account.member": Known("serviceAccount:{name}@fakeproject.iam.gserviceaccount.com"),
    "google_storage_bucket.url": Known("gs://{name}"),
    "http.status_code": Known(200),
    "random_id.dec": Known("{digits{byte_length}}"),
    "random_id.*": Known("{hex{byte_length}}{hex{byte_length}}"),
    "random_integer.*": Known(same_as="min"),
    "random_password.result": Known("{letters{length}}"),
    "random_shuffle.result": Known(same_as="input"),
    "random_string.*": Known("{letters{length}}"),
    "random_uuid*.*": Known("{uuid}"),
    "template_file.rendered": Known(same_as="template"),
    "time_*.id": Known(TIMESTAMP),
    "time_*.*rfc3339": Known(TIMESTAMP),
    "time_*.unix": Known(1893456000),
}


@cache
def well_known(type_name: str, attribute: str) -> Known | None:
    """A resource and a data source of one type share their rows."""
    return next((known for row, known in _TABLE.items() if fnmatchcase(f"{type_name}.{attribute}", row)), None)

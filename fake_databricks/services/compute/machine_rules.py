"""These rules are about the machines of a cluster or a pool: their types, runtimes, disks, prices and zones."""

from collections.abc import Iterator

from fake_databricks.control.workspace_file import Settings
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.core.rules import documented, guessed, reported, rule
from fake_databricks.services.compute import offerings, spellings
from fake_databricks.services.compute.surroundings import MachineSpec

_ATTRIBUTES_BY_CLOUD = {"aws": "aws_attributes", "azure": "azure_attributes", "gcp": "gcp_attributes"}
_THROUGHPUT = "remote_disk_throughput"
_DISK_FIELDS_BY_CLOUD = {"aws": "ebs_volume_type", "azure": "azure_disk_volume_type", "gcp": _THROUGHPUT}
_AMOUNTS = ("first_on_demand", "ebs_volume_count", "ebs_volume_size", "boot_disk_size", "local_ssd_count")
_MAX_TAGS = 45
_MAX_EBS_VOLUMES = 10
_MAX_BID_PERCENT = 10_000
_ANY_PRICE = -1
_MAX_EBS_GIB = 4096
_MIN_SSD_GIB = 32
"""The documents say 100, but the provider's own examples have 32 and 80."""
_MIN_HDD_GIB = 500
_MAX_AZURE_DISK_GIB = 1023
_CHOSEN_ZONES = ("", "auto", "ha")


def _node_types_of(spec: MachineSpec) -> Iterator[str | None]:
    fields = spec.fields
    yield fields.get("node_type_id")
    if spec.kind == "pool":
        yield from fields.get("node_type_flexibility", {}).get("alternate_node_type_ids", ())
        return
    yield fields.get("driver_node_type_id")
    for flexibility in ("worker_node_type_flexibility", "driver_node_type_flexibility"):
        if flexibility in fields:
            yield from fields[flexibility].get("alternate_node_type_ids", ())


@rule(
    "node-type-exists",
    reported("Azure Data Factory's troubleshooting guide quotes the error"),
    "Choose a node type of the workspace's `cloud`, or list this one under `existing` in the workspace file.",
    effect="strict",
)
def _node_types_exist(spec: MachineSpec) -> str | None:
    """A node type is one of the workspace's cloud."""
    settings = spec.workspace.settings
    for name in filter(None, _node_types_of(spec)):
        cloud = spellings.cloud_of_node_type(name)
        if cloud != settings.cloud and not _is_listed(settings, "node_types", "node_type_id", name):
            reason = f"It is a node type of {cloud}" if cloud else "No such node type is known"
            return f"Node type {name} is not supported. {reason}, and this workspace is on {settings.cloud}."
    return None


@rule(
    "runtime-exists",
    reported("databrickslabs/dbx#782"),
    "Choose a runtime such as 16.4.x-scala2.12, or list this one under `existing` in the workspace file.",
    effect="strict",
)
def _runtimes_exist(spec: MachineSpec) -> str | None:
    """A `spark_version` is the key of a Databricks Runtime."""
    settings = spec.workspace.settings
    fields = spec.fields
    for key in fields.get("preloaded_spark_versions", ()) if spec.kind == "pool" else [fields.get("spark_version")]:
        if key and not spellings.is_real_runtime(key) and not _is_listed(settings, "spark_versions", "key", key):
            return f"Invalid spark version {key}."
    return None


def _is_listed(settings: Settings, service: str, id_field: str, name: str) -> bool:
    return "{{" in name or offerings.is_listed(settings, service, id_field, name)


@rule("cluster-tag-count", documented("SDK, compute.ClusterSpec.custom_tags"), "Remove some tags.")
def _has_few_tags(spec: MachineSpec) -> str | None:
    """A cluster or a pool has at most 45 custom tags."""
    if len(spec.fields.get("custom_tags", ())) > _MAX_TAGS:
        return f"custom_tags cannot have more than {_MAX_TAGS} entries."
    return None


@rule(
    "cloud-attributes",
    guessed("Each block is documented for one cloud. Another cloud may refuse it, or drop it"),
    "Use the block of the workspace's cloud, or set `cloud` in the workspace file.",
    effect="finding",
)
def _attributes_suit_the_cloud(spec: MachineSpec) -> str | None:
    """Of `aws_attributes`, `azure_attributes` and `gcp_attributes`, only that of the workspace's cloud is set.
    The same goes for a pool's type of disk, and for GCP's `remote_disk_throughput`.
    """
    own_cloud = spec.workspace.settings.cloud
    for cloud, field in _ATTRIBUTES_BY_CLOUD.items():
        if cloud != own_cloud and any(spec.fields.get(field, {}).values()):
            return f"{field} is set, but this workspace is on {own_cloud}."
    disk_settings = pick(spec.fields, _THROUGHPUT)
    if spec.kind == "pool":
        disk_settings |= spec.fields.get("disk_spec", {}).get("disk_type", {})
    for cloud, field in _DISK_FIELDS_BY_CLOUD.items():
        if cloud != own_cloud and disk_settings.get(field):
            return f"{field} is set, but this workspace is on {own_cloud}."
    return None


@rule(
    "cluster-azure-spot-driver",
    reported("databricks/terraform-provider-databricks#3015"),
    "Set `first_on_demand` to 1 or more.",
    effect="finding",  # Databricks puts 1 in its place, without a word.
)
def _azure_driver_is_on_demand(spec: MachineSpec) -> str | None:
    """On Azure, `first_on_demand` is not 0."""
    if spec.workspace.settings.cloud == "azure" and spec.fields.get("azure_attributes", {}).get("first_on_demand") == 0:
        return "azure_attributes.first_on_demand is 0, but on Azure the driver is never a spot instance."
    return None


@rule(
    "cloud-attribute-ranges",
    documented("SDK, compute.AwsAttributes, AzureAttributes and GcpAttributes"),
    "Correct the value.",
)
def _attributes_are_in_range(spec: MachineSpec) -> str | None:
    """No amount is negative but a price of -1. There are at most 10 EBS volumes, and a bid of at most 10,000%."""
    for field in _ATTRIBUTES_BY_CLOUD.values():
        for name, amount in spec.fields.get(field, {}).items():
            if name in _AMOUNTS and isinstance(amount, int) and amount < 0:
                return f"{name} must be at least 0."
    on_aws = spec.fields.get("aws_attributes", {})
    if spec.kind != "pool" and on_aws.get("ebs_volume_count", 0) > _MAX_EBS_VOLUMES:
        return f"ebs_volume_count must be at most {_MAX_EBS_VOLUMES}, but is {on_aws['ebs_volume_count']}."
    if not 0 <= on_aws.get("spot_bid_price_percent", 0) <= _MAX_BID_PERCENT:
        return f"spot_bid_price_percent must be at most {_MAX_BID_PERCENT}, but is {on_aws['spot_bid_price_percent']}."
    price = spec.fields.get("azure_attributes", {}).get("spot_bid_max_price", 0)
    if price < 0 and price != _ANY_PRICE:
        return f"spot_bid_max_price must be above 0, or {_ANY_PRICE}, but is {price}."
    return None


@rule(
    "cluster-log-analytics",
    documented("SDK, compute.AzureAttributes.log_analytics_info"),
    "Set both fields, or remove the block.",
)
def _log_analytics_is_whole(spec: MachineSpec) -> str | None:
    """Log Analytics has both a workspace id and a primary key, or neither."""
    if spec.kind == "pool":
        return None
    info = spec.fields.get("azure_attributes", {}).get("log_analytics_info", {})
    if bool(info.get("log_analytics_workspace_id")) != bool(info.get("log_analytics_primary_key")):
        return "log_analytics_workspace_id and log_analytics_primary_key must be set together."
    return None


@rule(
    "cluster-confidential-node",
    documented("SDK, compute.GcpAttributes.confidential_compute_type"),
    "Choose an N2D node type.",
)
def _confidential_nodes_are_n2d(spec: MachineSpec) -> str | None:
    """Confidential computing with SEV_SNP needs an N2D node type."""
    node_type = spec.fields.get("node_type_id")
    is_confidential = spec.fields.get("gcp_attributes", {}).get("confidential_compute_type") == "SEV_SNP"
    if is_confidential and node_type and not node_type.startswith("n2d-"):
        return f"SEV_SNP is supported only on N2D instance types, and not on {node_type}."
    return None


@rule(
    "disk-size",
    documented("SDK, compute.AwsAttributes.ebs_volume_size and DiskSpec.disk_size"),
    "Choose a size in that range.",
    effect="strict",  # Public modules ask for smaller disks than the documents allow.
)
def _disks_are_in_range(spec: MachineSpec) -> str | None:
    """An EBS volume has 32 to 4,096 GiB, or at least 500 if it is an HDD. A pool's disk on Azure has 1 to 1,023."""
    if spec.kind == "pool":
        disks = spec.fields.get("disk_spec", {})
        return _disk_problem("disk_size", disks.get("disk_size", 0), disks.get("disk_type", {}))
    on_aws = spec.fields.get("aws_attributes", {})
    disk_type = {"ebs_volume_type": on_aws.get("ebs_volume_type", "GENERAL_PURPOSE_SSD")}
    return _disk_problem("ebs_volume_size", on_aws.get("ebs_volume_size", 0), disk_type)


def _disk_problem(field: str, size: int, disk_type: Json) -> str | None:
    if disk_type.get("azure_disk_volume_type"):
        least, most = 1, _MAX_AZURE_DISK_GIB
    elif ebs_type := disk_type.get("ebs_volume_type"):
        least, most = (_MIN_HDD_GIB if ebs_type == "THROUGHPUT_OPTIMIZED_HDD" else _MIN_SSD_GIB), _MAX_EBS_GIB
    else:
        return None
    if size and not least <= size <= most:
        return f"{field} must be from {least} to {most} GiB for this type of disk, but is {size}."
    return None


@rule(
    "zone-in-region",
    documented("SDK, compute.AwsAttributes.zone_id and InstancePoolGcpAttributes.zone_id"),
    "Choose `auto` or a zone of the workspace's region, or correct `region` in the workspace file.",
    effect="strict",
)
def _zone_is_in_the_region(spec: MachineSpec) -> str | None:
    """A zone is in the workspace's region, if the workspace file names one."""
    settings = spec.workspace.settings
    if "region" not in settings.stated_keys:
        return None
    zone = str(spec.fields.get(_ATTRIBUTES_BY_CLOUD[settings.cloud], {}).get("zone_id", ""))
    if zone.lower() in _CHOSEN_ZONES or zone.startswith(settings.region):
        return None
    return f"The zone {zone} is not in the workspace's region, {settings.region}."


@rule(
    "instance-profile-exists",
    documented("SDK, compute.AwsAttributes.instance_profile_arn"),
    "Add it with a databricks_instance_profile, or list it under `existing` in the workspace file.",
    effect="strict",
)
def _instance_profile_is_registered(spec: MachineSpec) -> str | None:
    """An instance profile has been added to the workspace."""
    arn = spec.fields.get("aws_attributes", {}).get("instance_profile_arn")
    if arn and arn not in spec.workspace.services["instance_profiles"]:
        return f"The instance profile {arn} has not been added to this workspace."
    return None


MACHINE_CHECKS = (_node_types_exist, _runtimes_exist, _has_few_tags)
CLOUD_FIELDS = frozenset((*_ATTRIBUTES_BY_CLOUD.values(), "disk_spec", _THROUGHPUT))
CLOUD_CHECKS = (
    _attributes_suit_the_cloud,
    _azure_driver_is_on_demand,
    _attributes_are_in_range,
    _log_analytics_is_whole,
    _confidential_nodes_are_n2d,
    _disks_are_in_range,
    _zone_is_in_the_region,
    _instance_profile_is_registered,
)
"""Only a specification that has one of the `CLOUD_FIELDS` can break these."""

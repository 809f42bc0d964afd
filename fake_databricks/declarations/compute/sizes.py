"""These rules about sizes are shared by clusters, pools, pipelines and the clusters of jobs."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.resources.rules import at_least

_AMOUNTS_BY_CLOUD = {
    "aws_attributes": ("first_on_demand", "ebs_volume_count", "ebs_volume_size"),
    "azure_attributes": ("first_on_demand",),
    "gcp_attributes": ("first_on_demand", "boot_disk_size"),
}


def has_a_possible_size(cluster: Json) -> None:
    at_least(0, "num_workers")(cluster)
    for field, amounts in _AMOUNTS_BY_CLOUD.items():
        at_least(0, *amounts)(cluster.get(field, {}))
    autoscale = cluster.get("autoscale", {})
    at_least(0, "min_workers", "max_workers")(autoscale)
    if "max_workers" in autoscale and autoscale.get("min_workers", 0) > autoscale["max_workers"]:
        raise InvalidParameter("autoscale.min_workers cannot exceed autoscale.max_workers.")

"""databricks_cluster_policy, databricks_sql_endpoint and databricks_cluster. The fake starts each at once."""

from typing import ClassVar

from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.schema import Rules


class ClusterPolicy(Resource):
    name = "databricks_cluster_policy"
    rules: ClassVar[Rules] = {
        "definition": {"same": lambda old, new: (old or "").strip() == (new or "").strip()},
        "libraries policy_family_id policy_family_definition_overrides": {"refused": True},
    }

    def create(self, client: Client, data: Data) -> None:
        data["id"] = client.call("POST", "2.0/policies/clusters/create", data.request())["policy_id"]

    def read(self, client: Client, data: Data) -> None:
        data.absorb(client.call("GET", "2.0/policies/clusters/get", policy_id=data["id"]))

    def update(self, client: Client, data: Data) -> None:
        client.call("POST", "2.0/policies/clusters/edit", data.request())

    def delete(self, client: Client, data: Data) -> None:
        client.call("POST", "2.0/policies/clusters/delete", {"policy_id": data["id"]})


class SqlEndpoint(Resource):
    name = "databricks_sql_endpoint"
    rules: ClassVar[Rules] = {
        "auto_stop_mins": {"default": 120, "always_sent": True},
        "enable_photon": {"default": True, "always_sent": True},
        "max_num_clusters": {"default": 1},
        "spot_instance_policy": {"default": "COST_OPTIMIZED"},
        "min_num_clusters warehouse_type channel tags": {"keeps": True},
        "channel instance_profile_arn": {"refused": True},
    }
    _SENT = (
        *("name", "cluster_size", "auto_stop_mins", "enable_photon", "max_num_clusters", "min_num_clusters"),
        *("spot_instance_policy", "warehouse_type", "tags", "creator_name"),
    )

    def _save(self, client: Client, data: Data, path: str) -> None:
        serverless = data["enable_serverless_compute"]
        request = data.request(*self._SENT) | ({} if serverless is None else {"enable_serverless_compute": serverless})
        data["id"] = client.call("POST", f"2.0/sql/warehouses{path}", request)["id"]

    def create(self, client: Client, data: Data) -> None:
        self._save(client, data, "")

    def read(self, client: Client, data: Data) -> None:
        warehouse = client.call("GET", f"2.0/sql/warehouses/{data['id']}")
        sources = {each["warehouse_id"]: each["id"] for each in client.call("GET", "2.0/preview/sql/data_sources")}
        data.absorb(warehouse | {"data_source_id": sources[data["id"]]})
        data["health"] = [{"details": "", "message": "", "summary": "", "failure_reason": []} | warehouse["health"]]
        data["odbc_params"] = [{"hostname": "", "port": 0} | warehouse["odbc_params"]]

    def update(self, client: Client, data: Data) -> None:
        self._save(client, data, f"/{data['id']}/edit")

    def delete(self, client: Client, data: Data) -> None:
        client.call("DELETE", f"2.0/sql/warehouses/{data['id']}")


class Cluster(Resource):
    name = "databricks_cluster"
    rules: ClassVar[Rules] = {
        "autotermination_minutes": {"default": 60},
        "num_workers": {"default": 0},
        "clear_cloud_attributes_on_remove": {"default": False, "local": True},
        "apply_policy_default_values": {"local": True},
        "data_security_mode": {"keeps": True},
        (
            "library is_pinned idempotency_token instance_pool_id driver_instance_pool_id policy_id kind is_single_node"
            " apply_policy_default_values cluster_mount_info docker_image aws_attributes azure_attributes"
            " gcp_attributes *_node_type_flexibility workload_type use_ml_runtime"
        ): {"refused": True},
    }

    def _send(self, client: Client, data: Data, action: str, *names: str) -> None:
        request = {key: value for key, value in data.request(*names).items() if key not in ("state", "url", "no_wait")}
        workers = {} if data["autoscale"] else {"num_workers": data["num_workers"] or 0}
        data["id"] = client.call("POST", f"2.1/clusters/{action}", request | workers).get("cluster_id", data["id"])

    def create(self, client: Client, data: Data) -> None:
        self._send(client, data, "create")

    def read(self, client: Client, data: Data) -> None:
        cluster = client.read("2.1/clusters/get", cluster_id=data["id"])
        data.absorb(cluster | {"url": f"{client.url}/#setting/clusters/{data['id']}/configuration"})

    def update(self, client: Client, data: Data) -> None:
        if data.changed <= {"num_workers", "autoscale"} and data["state"] == "RUNNING":
            self._send(client, data, "resize", "cluster_id", "autoscale")
        else:
            self._send(client, data, "edit")

    def delete(self, client: Client, data: Data) -> None:
        client.call("POST", "2.1/clusters/permanent-delete", {"cluster_id": data["id"]})

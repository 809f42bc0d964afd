"""databricks_job. Its structure comes from the schema, and all that is particular from `job_rules`."""

import re
from operator import itemgetter
from urllib.parse import urlsplit

from fake_databricks.core.json_objects import Json, pick
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.resources.job_rules import RULES

_PAGED = ("tasks", "job_clusters", "environments", "parameters")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_GIT_HOSTS = {
    "github.com": "gitHub",
    "dev.azure.com": "azureDevOpsServices",
    "gitlab.com": "gitLab",
    "bitbucket.org": "bitbucketCloud",
}


def _sort(settings: Json) -> None:
    """Tasks read back in key order, so blocks in any other order plan a change for ever."""
    settings.get("tasks", []).sort(key=itemgetter("task_key"))
    for owner in (settings, *settings.get("tasks", ())):
        owner.get("depends_on", []).sort(key=itemgetter("task_key"))
        for webhooks in owner.get("webhook_notifications", {}).values():
            webhooks.sort(key=itemgetter("id"))


def _prepare_cluster(cluster: Json) -> None:
    if "autoscale" not in cluster:
        cluster.setdefault("num_workers", 0)
    if "instance_pool_id" not in cluster:
        cluster.pop("driver_instance_pool_id", None)
        return
    for name in ("enable_elastic_disk", "node_type_id", "driver_node_type_id"):
        cluster.pop(name, None)
    for cloud, kept in (("aws", "instance_profile_arn"), ("azure", ""), ("gcp", "google_service_account")):
        if f"{cloud}_attributes" in cluster:
            cluster[f"{cloud}_attributes"] = pick(cluster[f"{cloud}_attributes"], kept)


def _guess_git_provider(source: Json) -> None:
    host = urlsplit(source["git_url"]).netloc.lower()
    source["git_provider"] = (
        "awsCodeCommit" if re.fullmatch(r"git-codecommit\.[^.]+\.amazonaws\.com", host) else _GIT_HOSTS.get(host)
    )
    if not source["git_provider"]:
        raise ProviderError(
            f"git source is not empty but Git Provider is not specified and cannot be guessed by url {host}"
        )
    if not pick(source, "git_branch", "git_tag", "git_commit"):
        raise ProviderError("git source is not empty but none of branch, commit and tag is specified")


def _version(data: Data) -> str:
    """A job with no task block goes through the legacy API."""
    return "2.2" if data["task"] or data["format"] == "MULTI_TASK" else "2.0"


def _job_id(data: Data) -> int:
    if not re.fullmatch("[0-9]{1,18}", data["id"]):
        raise ProviderError(f"'{data['id']}' is not a job id")
    return int(data["id"])


class JobResource(Resource):
    name = "databricks_job"
    rules = RULES

    def _settings(self, data: Data) -> Json:
        settings = data.request()
        for owner in (*settings.get("tasks", ()), *settings.get("job_clusters", ())):
            if "new_cluster" in owner:
                _prepare_cluster(owner["new_cluster"])
        return ({"queue": {"enabled": False}} if _version(data) == "2.2" else {}) | settings

    def create(self, client: Client, data: Data) -> None:
        settings = self._settings(data)
        _sort(settings)
        if "git_source" in settings and not settings["git_source"]["git_provider"]:
            _guess_git_provider(settings["git_source"])
        data["id"] = str(client.call("POST", f"{_version(data)}/jobs/create", settings)["job_id"])

    def update(self, client: Client, data: Data) -> None:
        client.call(
            "POST", f"{_version(data)}/jobs/reset", {"job_id": _job_id(data), "new_settings": self._settings(data)}
        )

    def delete(self, client: Client, data: Data) -> None:
        client.call("POST", "2.2/jobs/delete", {"job_id": _job_id(data)})

    def read(self, client: Client, data: Data) -> None:
        path = f"{_version(data) if data['name'] else '2.2'}/jobs/get"
        job = page = client.read(path, job_id=_job_id(data))
        settings = job["settings"]
        while token := page.get("next_page_token"):
            page = client.call("GET", path, job_id=data["id"], page_token=token)
            for name, more in pick(page["settings"], *_PAGED).items():
                settings[name] += more
        _sort(settings)
        owner = job["run_as_user_name"]
        data.absorb(settings | {"run_as": {"service_principal_name" if _UUID.fullmatch(owner) else "user_name": owner}})
        data["url"] = f"{client.url}/#job/{data['id']}"

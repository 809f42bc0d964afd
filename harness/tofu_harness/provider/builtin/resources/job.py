"""This module has the resource for a job. Its attributes' defaults, names and checks are in `job_rules`."""

import re
from operator import itemgetter
from typing import Literal
from urllib.parse import urlsplit

from fake_databricks.core.json_objects import Json, pick
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.resources.job_rules import JOB_RULES

_JobsApiVersion = Literal["2.0", "2.2"]

_PAGED_FIELDS = ("tasks", "job_clusters", "environments", "parameters")
_JOB_ID = re.compile("[0-9]{1,18}")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_CODE_COMMIT_HOST = re.compile(r"git-codecommit\.[^.]+\.amazonaws\.com")
_GIT_PROVIDERS_BY_HOST = {
    "github.com": "gitHub",
    "dev.azure.com": "azureDevOpsServices",
    "gitlab.com": "gitLab",
    "bitbucket.org": "bitbucketCloud",
}
# A cluster in a pool gets its machines from the pool, so it sends nothing that describes them.
_FIELDS_DECIDED_BY_POOL = ("enable_elastic_disk", "node_type_id", "driver_node_type_id")
_CLOUD_FIELDS_SENT_WITH_POOL: dict[str, tuple[str, ...]] = {
    "aws_attributes": ("instance_profile_arn",),
    "azure_attributes": (),
    "gcp_attributes": ("google_service_account",),
}


class JobResource(ManagedResource):
    """This resource manages a job's settings. It never starts or stops a run."""

    name = "databricks_job"
    rules = JOB_RULES

    def create(self, client: Client, data: ResourceData) -> None:
        settings = _job_settings(data)
        _sort_settings(settings)
        if "git_source" in settings and not settings["git_source"]["git_provider"]:
            _complete_git_source(settings["git_source"])
        reply = client.call("POST", f"{_api_version(data)}/jobs/create", settings)
        data["id"] = str(reply["job_id"])

    def read(self, client: Client, data: ResourceData) -> None:
        job = _fetch_whole_job(client, data)
        settings = job["settings"]
        _sort_settings(settings)
        data.store_reply(settings | {"run_as": _run_as(job["run_as_user_name"])})
        data["url"] = f"{client.url}/#job/{data['id']}"

    def update(self, client: Client, data: ResourceData) -> None:
        request = {"job_id": _job_id(data), "new_settings": _job_settings(data)}
        client.call("POST", f"{_api_version(data)}/jobs/reset", request)

    def delete(self, client: Client, data: ResourceData) -> None:
        client.call("POST", "2.2/jobs/delete", {"job_id": _job_id(data)})


def _api_version(data: ResourceData) -> _JobsApiVersion:
    """A job with no task block goes through the legacy API."""
    if data["task"] or data["format"] == "MULTI_TASK":
        return "2.2"
    return "2.0"


def _job_id(data: ResourceData) -> int:
    if not _JOB_ID.fullmatch(data["id"]):
        raise ProviderError(f"'{data['id']}' is not a job id")
    return int(data["id"])


def _job_settings(data: ResourceData) -> Json:
    settings = data.as_request()
    for task_or_job_cluster in (*settings.get("tasks", ()), *settings.get("job_clusters", ())):
        if "new_cluster" in task_or_job_cluster:
            _prepare_cluster(task_or_job_cluster["new_cluster"])
    if _api_version(data) == "2.2":
        # This version of the API would turn the queue on by default.
        return {"queue": {"enabled": False}} | settings
    return settings


def _prepare_cluster(cluster: Json) -> None:
    if "autoscale" not in cluster:
        cluster.setdefault("num_workers", 0)
    if "instance_pool_id" not in cluster:
        cluster.pop("driver_instance_pool_id", None)
        return
    for name in _FIELDS_DECIDED_BY_POOL:
        cluster.pop(name, None)
    for cloud, sent_fields in _CLOUD_FIELDS_SENT_WITH_POOL.items():
        if cloud in cluster:
            cluster[cloud] = pick(cluster[cloud], *sent_fields)


def _sort_settings(settings: Json) -> None:
    """Sort as the official provider does. So a module whose tasks are not in key order always plans a change."""
    tasks = settings.get("tasks", [])
    tasks.sort(key=itemgetter("task_key"))
    for job_or_task in (settings, *tasks):
        job_or_task.get("depends_on", []).sort(key=itemgetter("task_key"))
        for webhooks in job_or_task.get("webhook_notifications", {}).values():
            webhooks.sort(key=itemgetter("id"))


def _complete_git_source(source: Json) -> None:
    """Guess the Git provider from the URL. Only in this case does the official provider ask for a revision."""
    host = urlsplit(source["git_url"]).netloc.lower()
    if _CODE_COMMIT_HOST.fullmatch(host):
        source["git_provider"] = "awsCodeCommit"
    elif host in _GIT_PROVIDERS_BY_HOST:
        source["git_provider"] = _GIT_PROVIDERS_BY_HOST[host]
    else:
        raise ProviderError(
            f"git source is not empty but Git Provider is not specified and cannot be guessed by url {host}"
        )
    if not pick(source, "git_branch", "git_tag", "git_commit"):
        raise ProviderError("git source is not empty but none of branch, commit and tag is specified")


def _fetch_whole_job(client: Client, data: ResourceData) -> Json:
    """Fetch the job, with the lists of all its pages joined."""
    # A job that is being imported has no name yet, and nothing else that tells its version.
    version = _api_version(data) if data["name"] else "2.2"
    path = f"{version}/jobs/get"
    job: Json = client.get_cluster_or_job(path, job_id=_job_id(data))
    page_token = job.get("next_page_token")
    while page_token:
        page = client.call("GET", path, job_id=data["id"], page_token=page_token)
        for name, entries in pick(page["settings"], *_PAGED_FIELDS).items():
            job["settings"][name] += entries
        page_token = page.get("next_page_token")
    return job


def _run_as(principal: str) -> Json:
    """The API gives only a name. A service principal's is a UUID."""
    if _UUID.fullmatch(principal):
        return {"service_principal_name": principal}
    return {"user_name": principal}

"""This module reads what belongs to the workspace itself: compute, jobs and their like, secret scopes and ACLs."""

from collections.abc import Iterator
from typing import NamedTuple

from fake_databricks.capture import secrecy
from fake_databricks.capture.fields import kept_fields
from fake_databricks.capture.survey import Survey, with_progress
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.iam.identity import ACL_FIELDS, ADMINS


class _ListedService(NamedTuple):
    list_method: str
    permissions_path: str = ""
    """The path of an entry's ACL, with its fields in braces."""


_SERVICES = {
    "cluster_policies": _ListedService("list", "cluster-policies/{policy_id}"),
    "instance_pools": _ListedService("list", "instance-pools/{instance_pool_id}"),
    "instance_profiles": _ListedService("list"),
    "clusters": _ListedService("list", "clusters/{cluster_id}"),
    "global_init_scripts": _ListedService("list"),
    "warehouses": _ListedService("list", "warehouses/{id}"),
    "jobs": _ListedService("list", "jobs/{job_id}"),
    "pipelines": _ListedService("list_pipelines", "pipelines/{pipeline_id}"),
    "repos": _ListedService("list", "repos/{id}"),
    "queries": _ListedService("list", "queries/{id}"),
    "alerts": _ListedService("list", "alerts/{id}"),
    "alerts_v2": _ListedService("list_alerts", "alertsv2/{id}"),
    "lakeview": _ListedService("list", "dashboards/{dashboard_id}"),
    "apps": _ListedService("list", "apps/{name}"),
    "experiments": _ListedService("list_experiments", "experiments/{experiment_id}"),
    "model_registry": _ListedService("list_models", "registered-models/{id}"),
    "serving_endpoints": _ListedService("list", "serving-endpoints/{id}"),
    "vector_search_endpoints": _ListedService("list_endpoints", "vector-search-endpoints/{id}"),
    "ip_access_lists": _ListedService("list"),
    "notification_destinations": _ListedService("list"),
}
_LASTING_CLUSTER_SOURCES = ("UI", "API")
"""Any other cluster was made for one run, and a busy workspace lists thousands of those."""
_TREE_TYPES = {"NOTEBOOK": "notebooks", "FILE": "files", "DIRECTORY": "directories"}


def read_offerings(survey: Survey) -> None:
    """These lists are as long in every workspace, so the limit is not for them."""
    for service, method, list_key in (
        ("spark_versions", "clusters.spark_versions", "versions"),
        ("node_types", "clusters.list_node_types", "node_types"),
    ):
        with survey.trying(service):
            survey.existing[service] = [kept_fields(service, each) for each in survey.reader.listing(method, list_key)]


def read_objects(survey: Survey) -> None:
    for service in with_progress("compute, jobs and other objects", _SERVICES):
        survey.take(service, _documents_of(survey, service))
    for policy in survey.existing["cluster_policies"]:
        secrecy.withhold_policy_secrets(policy, survey.gaps)
    for cluster in survey.existing["clusters"]:
        if spark_conf := secrecy.harmless_spark_conf(cluster.pop("spark_conf", {})):
            cluster["spark_conf"] = spark_conf
    for job in survey.existing["jobs"]:
        for parameter in job.get("settings", {}).get("parameters", ()):
            parameter["default"] = ""


def _documents_of(survey: Survey, service: str) -> Iterator[Json]:
    """The listings of pipelines and of models lack fields that reading one gives."""
    reader = survey.reader
    for document in reader.listing(f"{service}.{_SERVICES[service].list_method}"):
        if service == "clusters" and document.get("cluster_source", "UI") not in _LASTING_CLUSTER_SOURCES:
            continue
        if service == "pipelines" and "pipeline_id" in document:
            with survey.trying("the settings of pipelines", document.get("name", "")):
                document |= reader.get("pipelines.get", pipeline_id=document["pipeline_id"])
        if service == "model_registry" and "name" in document:
            with survey.trying("the ids of models", document["name"]):
                reply = reader.get("model_registry.get_model", name=document["name"])
                document |= reply.get("registered_model_databricks", {})
        yield document


def read_secret_scopes(survey: Survey) -> None:
    """None of these three listings has a secret's value."""
    reader = survey.reader
    scopes = survey.take("secrets", (each for each in reader.listing("secrets.list_scopes") if "name" in each))
    for scope in with_progress("the names of secrets", scopes):
        name = scope["name"]
        methods = ["secrets.list_acls"]
        if scope.get("backend_type") != "AZURE_KEYVAULT":  # In the fake, such a scope has any secret.
            methods.append("secrets.list_secrets")
        for method in methods:
            survey.take("secrets", (each | {"scope": name} for each in reader.listing(method, scope=name)), name)


class _AclTarget(NamedTuple):
    service: str
    path: str
    """This is such as `jobs/7`."""
    title: str


def read_permissions(survey: Survey) -> None:
    for target in with_progress("permissions", list(_acl_targets(survey))):
        type_name, _, object_id = target.path.partition("/")
        with survey.trying(f"the permissions of {target.service}", target.title):
            reply = survey.reader.get("permissions.get", request_object_type=type_name, request_object_id=object_id)
            if acl := _levels_in(reply, inherits_in_the_fake=target.service == "workspace"):
                survey.existing["permissions"].append({"object_id": f"/{target.path}", "access_control_list": acl})


def _acl_targets(survey: Survey) -> Iterator[_AclTarget]:
    yield _AclTarget("tokens", "authorization/tokens", "")
    for service, listed in _SERVICES.items():
        for entry in survey.existing[service] if listed.permissions_path else ():
            try:
                path = listed.permissions_path.format_map(entry)
            except KeyError:  # The workspace has not shown its id.
                continue
            yield _AclTarget(service, path, path.partition("/")[2])
    for entry in survey.existing["workspace"]:
        if entry["object_type"] in _TREE_TYPES and "object_id" in entry:
            yield _AclTarget("workspace", f"{_TREE_TYPES[entry['object_type']]}/{entry['object_id']}", entry["path"])


def _levels_in(reply: Json, *, inherits_in_the_fake: bool) -> list[Json]:
    """Gives an ACL as a request has it. An inherited level is left out where the fake works it out again."""
    held = set()
    for holder in reply.get("access_control_list", ()):
        is_worked_out = inherits_in_the_fake or holder.get("group_name") == ADMINS
        for level in holder.get("all_permissions", ()):
            if "permission_level" not in level or (level.get("inherited") and is_worked_out):
                continue
            for field, name in pick(holder, *ACL_FIELDS.values()).items():
                held.add((field, name, level["permission_level"]))
    return [{field: name, "permission_level": level} for field, name, level in sorted(held)]

"""This module holds a fake that plays the real workspace for `capture --surroundings`, with secrets all over it."""

import json

from fake_databricks import FakeDatabricks
from fake_databricks.account import FIRST_WORKSPACE_ID
from support import command

MIRA = "mira@example.com"
DEPLOYER = "6f1c0e52-3b7a-4c19-9d48-2e5a7b8c9d01"
SECRET = "hunter2"
ODD_NAME = 'null: #1 "été" ${x}'
_POLICY = {
    "num_workers": {"type": "range", "maxValue": 4},
    "spark_conf.spark.speculation": {"type": "fixed", "value": "true"},
    "spark_conf.fs.azure.account.key": {"type": "fixed", "value": SECRET, "hidden": True},
    "spark_env_vars.PIP_INDEX": {"type": "allowlist", "values": [SECRET]},
    "docker_image.basic_auth.password": {"type": "unlimited", "defaultValue": SECRET},
    "init_scripts.0.abfss.destination": {"type": "fixed", "value": f"abfss://a@b.invalid/c.sh?sig={SECRET}"},
}
_CLUSTER = {
    "cluster_id": "0923-164208-meows279",
    "cluster_name": "shared",
    "node_type_id": "Standard_DS3_v2",
    "spark_conf": {"spark.master": "local[*]", "fs.key": SECRET},
    "spark_env_vars": {"PLAIN": SECRET},
    "docker_image": {"url": "a", "basic_auth": {"username": "a", "password": SECRET}},
}
_JOB = {
    "name": "nightly",
    "parameters": [{"name": "day", "default": SECRET}],
    "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/a", "base_parameters": {"p": SECRET}}}],
}
_LAKE = "abfss://raw@lake.dfs.core.windows.net/landing"


def _grant(kind, name, principal, *privileges):
    assignments = [{"principal": principal, "privileges": list(privileges)}]
    return {"securable_type": kind, "full_name": name, "privilege_assignments": assignments}


def _acl(object_id, level, **holder):
    return {"object_id": object_id, "access_control_list": [holder | {"permission_level": level}]}


EXISTING = {
    "account.metastores": [{"metastore_id": "m-1", "name": "uk", "workspace_ids": [FIRST_WORKSPACE_ID]}],
    "users": [{"id": 41, "userName": "otto@example.com", "entitlements": [{"value": "allow-cluster-create"}]}],
    "service_principals": [{"id": 43, "applicationId": DEPLOYER, "displayName": "deployer"}],
    "groups": [
        {"id": 44, "displayName": "analysts", "members": [{"value": 41}, {"value": MIRA}, {"value": 45}]},
        {"id": 45, "displayName": ODD_NAME, "members": [{"value": 43}]},
        {"id": 46, "displayName": "locals", "meta": {"resourceType": "WorkspaceGroup"}, "members": [{"value": 41}]},
    ],
    "account.groups": [{"displayName": "auditors"}],
    "spark_versions": [{"key": "19.1.x-scala2.13", "name": "19.1 LTS (includes Apache Spark 4.2.0, Scala 2.13)"}],
    "node_types": [{"node_type_id": "Standard_Tiny", "num_cores": 1, "memory_mb": 512, "is_deprecated": False}],
    "cluster_policies": [
        {"policy_id": "A1", "name": "with keys", "definition": json.dumps(_POLICY).replace("=", r"\u003d")},
        {"policy_id": "A2", "name": "small", "definition": '{ "num_workers" : {"type":"range", "maxValue":2} }'},
    ],
    "instance_pools": [{"instance_pool_id": "p-1", "instance_pool_name": "warm", "node_type_id": "Standard_DS3_v2"}],
    "clusters": [_CLUSTER, {"cluster_id": "of-a-run", "cluster_source": "JOB"}],
    "global_init_scripts": [{"script_id": "S1", "name": "proxy", "script": SECRET}],
    "warehouses": [{"id": "5f2a9c1e7b3d4a60", "name": "BI", "cluster_size": "Large"}],
    "jobs": [{"job_id": 7, "settings": _JOB, "run_as_user_name": DEPLOYER}],
    "pipelines": [
        {"pipeline_id": "p-2", "spec": {"name": "bronze", "catalog": "sales", "configuration": {"k": SECRET}}}
    ],
    "repos": [{"id": 77, "path": "/Repos/team/etl", "url": f"https://{SECRET}@git.invalid/etl.git"}],
    "queries": [{"id": "q-1", "display_name": "top", "query_text": f"SELECT '{SECRET}'"}],
    "secrets": [{"scope": "crm", "key": "password"}, {"scope": "crm", "principal": "analysts", "permission": "READ"}],
    "workspace": [
        {"path": "/Shared/etl/load", "object_id": 5},
        {"path": f"/Shared/{ODD_NAME}", "object_id": 6},
        {"path": "/Team/report", "object_id": 8},
    ],
    "external_locations": [{"name": "lake", "url": _LAKE, "credential_name": "lake_key"}],
    "connections": [{"name": "crm", "connection_type": "MYSQL", "options": {"host": "h", "pwd": SECRET}}],
    "catalogs": [
        {"name": "sales", "owner": "analysts", "properties": {"k": SECRET}, "has_default_schema": False},
        {"name": "samples", "owner": "System user"},
        {"name": "mirror", "catalog_type": "FOREIGN_CATALOG", "connection_name": "crm"},
    ],
    "shares": [{"name": "figures"}],
    "recipients": [{"name": "partner", "activation_url": f"https://sharing.invalid/{SECRET}"}],
    "volumes": [{"full_name": "sales.raw.inbox"}],
    "files": [{"path": "/Volumes/sales/raw/inbox/libs/a.whl"}],
    "dbfs": [{"path": "/FileStore/a.jar"}],
    "tables": [
        {"full_name": "sales.raw.orders", "columns": [{"name": "id", "type_text": "bigint"}]},
        {"full_name": "sales.raw.été#1?%41", "columns": [{"name": "no", "type_text": "map<string,int>"}]},
        {"full_name": "sales.raw.recent", "table_type": "VIEW", "view_definition": f"SELECT '{SECRET}'"},
        {"full_name": "samples.nyctaxi.trips"},
        {"full_name": "system.billing.usage"},
    ],
    "functions": [{"full_name": "sales.raw.salt", "routine_definition": f"'{SECRET}'"}],
    "registered_models": [{"full_name": "sales.raw.churn"}],
    "grants": [
        _grant("metastore", "", DEPLOYER, "CREATE_CATALOG"),
        _grant("catalog", "sales", "auditors", "BROWSE", "USE_CATALOG"),
        _grant("table", "sales.raw.été#1?%41", ODD_NAME, "SELECT"),
        _grant("function", "sales.raw.churn", "otto@example.com", "EXECUTE"),
        _grant("external_location", "lake", "analysts", "READ_FILES"),
    ],
    "permissions": [
        _acl("/clusters/0923-164208-meows279", "CAN_RESTART", group_name="locals"),
        _acl("/jobs/7", "CAN_VIEW", user_name="otto@example.com"),
        _acl("/cluster-policies/A2", "CAN_USE", service_principal_name=DEPLOYER),
        _acl("/notebooks/8", "CAN_RUN", group_name="analysts"),
    ],
}


def origin(**more):
    people = {"users": [MIRA], "tokens": {"admin-token": None, "mira-token": MIRA}}
    return FakeDatabricks({"cloud": "azure", "region": "uksouth", "catalogs": [], "existing": EXISTING} | people | more)


def capture(fake, file, *options, **environment):
    return command("fake-databricks", "capture", "--surroundings", "--out", file, *options, **fake.env | environment)

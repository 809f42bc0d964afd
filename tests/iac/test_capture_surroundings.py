"""What `capture --surroundings` reads from one fake exists in another."""

import json

import pytest
import requests
import yaml
from databricks.sdk.config import Config

from declared import DeclaredApi, furnish
from fake_databricks import FakeDatabricks
from fake_databricks.capture.file_text import yaml_of
from fake_databricks.capture.fitting import fit
from fake_databricks.capture.gaps import Gaps
from fake_databricks.capture.surroundings import capture_surroundings
from fake_databricks.capture.survey import Bounds
from fake_databricks.existing.documents import RESOURCES
from fake_databricks.resources.registry import resource_of
from support import Api, check, command, module, write
from surroundings import DEPLOYER, MIRA, ODD_NAME, SECRET, capture, origin
from tofu_harness import Tofu

FAULTS = [
    {"route": "GET clusters/list", "status": 429, "retry_after": 1, "skip": 1},
    {"route": "GET preview/scim/v2/Groups", "status": 429, "times": 3},
    {"route": "GET unity-catalog/tables", "status": 503, "times": 2},
    {"route": "GET workspace/list", "drop": True, "skip": 2},
]
MODULE = """
    data "databricks_catalog" "sales" { name = "sales" }
    data "databricks_sql_warehouse" "bi" { name = "BI" }

    resource "databricks_schema" "default" {
      catalog_name = data.databricks_catalog.sales.name
      name         = "default"
      comment      = join(" ", [
        data.databricks_catalog.sales.catalog_info[0].owner, data.databricks_sql_warehouse.bi.cluster_size
      ])
    }
    resource "databricks_grant" "auditors" {
      schema     = databricks_schema.default.id
      principal  = "auditors"
      privileges = ["USE_SCHEMA"]
    }
    resource "databricks_job" "report" {
      name = "report"
      tags = { warehouse = data.databricks_sql_warehouse.bi.id }
      task {
        task_key            = "load"
        existing_cluster_id = "0923-164208-meows279"
        notebook_task { notebook_path = "/Shared/etl/load" }
      }
      task {
        task_key = "nightly"
        run_job_task { job_id = 7 }
      }
    }
    resource "databricks_permissions" "report" {
      job_id = databricks_job.report.id
      access_control {
        group_name       = "locals"
        permission_level = "CAN_VIEW"
      }
    }
"""


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    """Gives the file, the command's result and its calls. Leaving the block demands that each fault has fired."""
    file = tmp_path_factory.mktemp("capture") / "a workspace.yaml"
    with origin(page_size=2, empty_pages=True, faults=FAULTS) as fake:
        api = Api(fake)
        api("POST 2.0/secrets/put", {"scope": "crm", "key": "token", "string_value": SECRET})
        hook = {"generic_webhook": {"url": f"https://hooks.invalid/{SECRET}"}}
        api("POST 2.0/notification-destinations", {"display_name": "pager", "config": hook})
        fake.journal.clear()
        done = capture(fake, file, "--folder", "/", "--folder", "/Volumes/sales/raw/inbox", "--folder", "dbfs:/")
        assert done.returncode == 0, done.output
        return file, done, list(fake.journal)


def existing_in(file):
    return yaml.safe_load(file.read_text())["existing"]


def test_a_module_plans_the_same_on_both_and_passes_a_strict_check(captured, tmp_path):
    file, _, _ = captured
    plans = []
    for fake in (origin(), FakeDatabricks(file)):
        with fake, Tofu(module(tmp_path, MODULE), fake) as tofu:
            plans.append({change.address: change.after for change in tofu.plan().changes})
    assert plans[0] == plans[1] and plans[1]["databricks_schema.default"]["comment"] == "analysts Large"

    done = check(tmp_path, "--strict", "--workspace", file)
    assert done.returncode == 0, done.output


def test_it_only_reads_and_takes_no_secret(captured):
    file, done, calls = captured
    assert {call.method for call in calls} == {"GET"}
    assert not [
        call for call in calls if call.path.endswith(("secrets/get", "export", "dbfs/read")) or "/fs/files" in call.path
    ]
    for secret in (SECRET, "admin-token"):
        assert secret not in file.read_text() + done.output
    assert done.stdout == "" and "Reading grants" in done.stderr
    assert "rules of the policy 'with keys': spark_conf.fs.azure.account.key" in done.stderr
    policy = next(each for each in existing_in(file)["cluster_policies"] if each["policy_id"] == "A1")
    kept = ["num_workers", "spark_conf.spark.speculation"]
    assert list(json.loads(policy["definition"])) == kept


@pytest.mark.parametrize(
    "route",
    [
        "2.1/clusters/list-node-types",
        "2.1/clusters/spark-versions",
        "2.0/preview/scim/v2/Groups/45",
        "2.0/preview/scim/v2/Groups/46",
        "2.0/preview/scim/v2/Users/41",
        "2.0/permissions/clusters/0923-164208-meows279",
        "2.0/permissions/jobs/7",
        "2.0/permissions/cluster-policies/A2",
        "2.0/permissions/notebooks/8",
        "2.0/secrets/acls/list?scope=crm",
        "2.1/unity-catalog/permissions/metastore/m-1",
        "2.1/unity-catalog/permissions/catalog/sales",
        "2.1/unity-catalog/shares/figures",
        "2.1/unity-catalog/permissions/function/sales.raw.churn",
        "2.1/unity-catalog/permissions/table/sales.raw.%C3%A9t%C3%A9%231%3F%2541",
        "2.0/fs/directories/Volumes/sales/raw/inbox",
        "2.0/policies/clusters/get?policy_id=A2",
    ],
)
def test_both_answer_alike(captured, route):
    with origin(clock="manual") as first, FakeDatabricks(captured[0]) as second:
        replies = [Api(fake)(f"GET {route}") for fake in (first, second)]
    for reply in replies:
        reply.pop("created_at_timestamp", None)
    assert replies[0] == replies[1] != {}


def test_a_capture_of_a_capture_is_the_same_for_every_declared_service(tmp_path):
    services = [service for service in RESOURCES if not service.startswith("account.")]
    with FakeDatabricks({"cloud": "aws"}) as first:
        furnish(first)
        # Until its ACL is first changed, the starter warehouse does not show that all users may use it.
        acl = [{"group_name": "users", "permission_level": "CAN_USE"}]
        Api(first)(f"PATCH 2.0/permissions/warehouses/{first.warehouse_id}", {"access_control_list": acl})
        for service in services:
            api = DeclaredApi(first, resource_of(RESOURCES[service]))
            if service in ("warehouses", "cluster_policies") or not api.collection.ids():
                api.create(api.example())
        done = capture(first, tmp_path / "first.yaml")
    assert done.stderr.endswith("sees the workspace.\n"), done.stderr
    with FakeDatabricks(tmp_path / "first.yaml") as second:
        capture(second, tmp_path / "second.yaml")

    existing = existing_in(tmp_path / "first.yaml")
    assert set(services) <= set(existing)
    for entry in existing["workspace"]:
        if entry["object_type"] == "DASHBOARD":
            entry["object_type"] = "FILE"
    assert existing_in(tmp_path / "second.yaml") == existing


def test_what_the_workspace_lacks_is_lacking_in_the_capture(captured):
    with FakeDatabricks(captured[0], strict=True) as fake:
        api = Api(fake)
        assert api.send("GET 2.1/unity-catalog/catalogs/main").status == 404
        assert api.send("GET 2.1/clusters/get?cluster_id=of-a-run").status != 200
        assert "auditors" not in [group.display_name for group in fake.client().groups.list()]
        grant = {"changes": [{"principal": "locals", "add": ["BROWSE"]}]}
        assert api.send("PATCH 2.1/unity-catalog/permissions/catalog/sales", grant).status == 404


def test_forbidden_parts_are_listed_and_the_rest_loads(tmp_path):
    forbidden = ["preview/scim/v2/Users", "preview/scim/v2/ServicePrincipals", "unity-catalog/storage-credentials"]
    faults = [{"route": f"GET {route}", "status": 403} for route in (*forbidden, "permissions/jobs/7")]
    faults.append({"route": "GET pipelines", "status": 500, "message": SECRET})
    with origin(faults=faults) as fake:
        done = capture(fake, file := tmp_path / "w.yaml")

    for line in (
        "Not allowed to see:",
        "  users (HTTP 403 PERMISSION_DENIED)",
        "  the permissions of jobs (HTTP 403 PERMISSION_DENIED): 7",
        "  pipelines (HTTP 500 INTERNAL_ERROR)",
        f"  service_principals: {DEPLOYER}",
        f"  members that were not listed, of the groups: analysts, {ODD_NAME}, locals",
    ):
        assert f"{line}\n" in done.stderr and f"# {line}\n" in file.read_text()
    with FakeDatabricks(file) as second:
        [assignment] = second.client().grants.get("function", "sales.raw.churn").privilege_assignments
        assert assignment.principal == "otto@example.com"


def test_a_caller_who_is_no_admin_gets_what_it_may_see(tmp_path):
    with origin(strict=True) as fake:
        done = capture(fake, file := tmp_path / "w.yaml", DATABRICKS_TOKEN="mira-token")
    assert f"as {MIRA} sees" in done.stderr and "the caller is no admin" in done.stderr
    assert "cannot hold" not in done.stderr and "jobs" not in existing_in(file)
    with FakeDatabricks(file) as second:
        assert second.client().workspace.get_status("/Team/report").object_id == 8


def test_a_limit_says_what_it_cut_off(tmp_path):
    with origin() as fake:
        options = ("--limit", "2", "--catalog", "Sales", "--folder", "/Workspace/Team/")
        done = capture(fake, file := tmp_path / "w.yaml", *options)
    assert "tables (after the first 2; see --limit): sales.raw\n" in done.stderr
    assert "workspace (after the first 2; see --limit): /Team\n" in done.stderr
    assert [schema["full_name"] for schema in existing_in(file)["schemas"]] == ["sales.raw"]
    FakeDatabricks(file)


def without(fields, value):
    if isinstance(value, dict):
        return {key: without(fields, item) for key, item in value.items() if key not in fields}
    return [without(fields, item) for item in value] if isinstance(value, list) else value


def test_a_reply_that_lacks_a_field_costs_only_its_object(monkeypatch):
    fields = ("object_type", "full_name", "permission_level", "display", "pipeline_id", "node_type_id")
    monkeypatch.setattr(requests.Response, "json", lambda reply: without(fields, json.loads(reply.content)))
    with origin() as fake:
        found = capture_surroundings(Config(host=fake.url, token="admin-token"), Bounds(100, (), ("/",)))
    assert "workspace (listed without object_type): /" in found.summary and "5f2a9c1e7b3d4a60" in found.text


def fitted(tmp_path, **existing):
    file = {"cloud": "aws", "existing": existing}
    fit(file, gaps := Gaps())
    FakeDatabricks(write(tmp_path, {"w.yaml": yaml_of(file)}) / "w.yaml")
    return file["existing"], "\n".join(gaps.lines(10, 10))


def test_what_the_fake_cannot_hold_costs_no_more_than_itself(tmp_path):
    assignments = [{"principal": "account users", "privileges": ["SELECT", "TELEPORT"]}]
    existing, gaps = fitted(
        tmp_path,
        tables=[{"full_name": "a.b.c", "columns": [{"name": "place", "type_text": "geography(4326)"}]}],
        grants=[{"securable_type": "table", "full_name": "a.b.c", "privilege_assignments": assignments}],
        workspace=[{"path": "/a\n# b", "object_type": "HOLOGRAM"}],
    )
    assert existing["tables"] == [{"full_name": "a.b.c"}] and existing["workspace"] == []
    assert [grant["privilege_assignments"][0]["privileges"] for grant in existing["grants"]] == [["SELECT"]]
    assert "GEOGRAPHY" in gaps and "TELEPORT" in gaps and "/a\\n# b" in gaps


def test_a_capture_is_cut_to_the_size_that_loads(tmp_path):
    columns = [{"name": f"c{number}", "type_text": "int"} for number in range(1000)]
    tables = [{"full_name": f"a.b.t{number}", "columns": columns} for number in range(40)]
    existing, gaps = fitted(tmp_path, tables=tables)
    assert len(existing["tables"]) == 40 and "columns" in existing["tables"][0] and "no room, of: a.b.t39" in gaps

    existing, gaps = fitted(tmp_path, queries=[{"id": str(n), "display_name": "x" * 2**20} for n in range(9)])
    assert len(existing["queries"]) == 6 and "the last 3 queries" in gaps


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ({"route": "GET jobs/list", "drop": True, "times": 100}, "cannot capture the surroundings"),
        ({"route": "GET preview/scim/v2/Me", "status": 403, "skip": 1}, "cannot sign in"),
    ],
)
def test_a_capture_that_fails_leaves_the_old_file(tmp_path, fault, problem):
    file = write(tmp_path, {"w.yaml": "old"}) / "w.yaml"
    with FakeDatabricks({"faults": [fault]}) as fake:
        done = capture(fake, file)
    assert done.returncode == 2 and problem in done.stderr
    assert list(tmp_path.iterdir()) == [file] and file.read_text() == "old"


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("", "either --run-id or --surroundings"),
        ("--run-id 1 --surroundings", "either --run-id or --surroundings"),
        ("--run-id 1 --limit 5", "need --surroundings"),
        ("--surroundings --out w.json", "writes YAML"),
        ("--surroundings --out missing/w.yaml", "cannot write missing/w.yaml"),
        ("--surroundings --folder Shared", "must start with /"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_read(fake_workspace, tmp_path, options, problem):
    done = command("fake-databricks", "capture", *options.split(), cwd=tmp_path, **fake_workspace.env)
    assert done.returncode == 2 and problem in done.stderr and not list(fake_workspace.journal)

"""No request, however wrong, gets a 500 or hangs."""

import base64
import json
import re
from urllib.parse import quote

import pytest
from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer

from fake_databricks import Workspace, create_app
from fake_databricks.api.http.hosts import is_account_path
from fake_databricks.api.http.service import OperationView
from fake_databricks.api.routes import all_routes, find_route
from fake_databricks.core.operations import service_names, table_of
from mutations import ODD_NUMBERS, ODD_TEXTS, WRONG, spoiled_document, spoiled_sequence
from recording.scenario import all_scenarios
from support import FIXTURES, ROOT, task

MODELS = {name: fields for service in service_names() for name, fields in table_of(service).models.items()}
ENUMS = {name: choices for service in service_names() for name, choices in table_of(service).enums.items()}
SOURCE = "".join(path.read_text() for path in sorted((ROOT / "fake_databricks").rglob("*.py")))
CONSTANTS = sorted(set(re.findall(r'"([A-Z][A-Z_]{2,30})"', SOURCE)))
ARGUMENTS = sorted(set(re.findall(r'arguments(?:\.get\(|, |\[)"(\w+)"', SOURCE)))
UC = "POST 2.1/unity-catalog"


class Caller:
    def __init__(self, settings=None):
        self.workspace = Workspace(settings)
        self._client = create_app(self.workspace).test_client()
        self._account_client = create_app(self.workspace.account).test_client()
        self.bugs = {}

    def send(self, method, path, query=None, body=None, data=None):
        query = {name: str(value).encode(errors="replace").decode() for name, value in (query or {}).items()}
        address = quote(path, errors="replace")
        data = data if body is None else json.dumps(body)
        headers = {"Authorization": "Bearer t", "Content-Type": "application/json"}
        client = self._account_client if is_account_path(path) else self._client
        response = client.open(address, method=method, query_string=query, data=data, headers=headers)
        bugs = [each for each in self.workspace.journal.problems if "has a bug" in each]
        self.workspace.journal.problems.clear()
        assert response.status_code != 500 or bugs or self.workspace.faults.has_any
        for bug in bugs:
            self.bugs.setdefault(
                "".join(bug.splitlines()[-4:])[:150], f"{method} {path} {query} {body}"[:600] + f"\n{bug[-700:]}"
            )
        return response

    def __call__(self, route, **body):
        method, path = route.split()
        response = self.send(method, f"/api/{path}", body=body)
        assert response.status_code == 200, response.text
        return response.json

    def verify(self):
        self.workspace.stop_work()
        assert not self.bugs, "\n\n".join(self.bugs.values())


@pytest.mark.parametrize("scenario", all_scenarios(), ids=lambda scenario: scenario.path.stem)
def test_the_official_providers_requests_spoiled(scenario, chance, effort):
    """Each is then sent as it was, so that the next finds what it needs."""
    call = Caller(scenario.workspace)
    seen = set()
    for record in scenario.recorded():
        for request in (*record.get("outside", ()), *record["requests"]):
            method, path, query, body = (request.get(key) for key in ("method", "path", "query", "body"))
            kind = (method, find_route(method, path).route.view, tuple(body or ()))
            if kind not in seen:
                seen.add(kind)
                for _ in range(effort(10, 300) if body else effort(2, 30)):
                    spoiled = spoiled_document({"query": query or {}, "body": body}, chance)
                    sent_query = spoiled.get("query") if isinstance(spoiled.get("query"), dict) else None
                    call.send(method, path, sent_query, spoiled.get("body"))
            call.send(method, path, query, body)
    call.verify()


def play(plan):
    """Takes a job from its making to a repair, reads all that came of it, and returns the refusals."""
    call = Caller({"clock": "manual"})

    def send(route, part=None, **ids):
        method, path = route.split()
        body = plan.get(part, {})
        response = call.send(method, path, body=ids | body if isinstance(body, dict) else body)
        if response.status_code != 200:
            refusals.append(response.text)
        return response.json or {}

    jobs = "/api/2.2/jobs"
    refusals = []
    send("POST /_fake/scripts", "script")
    job_id = send(f"POST {jobs}/create", "job").get("job_id")
    run_id = send(f"POST {jobs}/run-now", "start", job_id=job_id).get("run_id")
    send(f"POST {jobs}/runs/submit", "submit")
    send("POST /_fake/clock", "clock")
    send(f"POST {jobs}/runs/repair", "repair", run_id=run_id)
    send("POST /_fake/clock", "clock")
    for each in send(f"GET {jobs}/runs/get", run_id=run_id, include_resolved_values=True).get("tasks", ())[:1]:
        send(f"GET {jobs}/runs/get-output", run_id=each["run_id"])
    for path in (f"{jobs}/runs/list", f"/jobs/{job_id}/runs/{run_id}", "/", "/_fake/notifications"):
        send(f"GET {path}", expand_tasks=True)
    send("POST /_fake/faults", "fault")
    call.send("GET", f"{jobs}/list")
    call.verify()
    return refusals


def test_a_spoiled_job_played_to_its_end(chance, effort):
    plan = json.loads((FIXTURES / "fuzzing/run.json").read_bytes())
    assert play(plan) == []
    for _ in range(effort(150, 10_000)):
        play(spoiled_document(plan, chance))


def test_thrift(chance, effort):
    call = Caller()

    def send(data):
        return call.send("POST", f"/sql/1.0/warehouses/{call.workspace.warehouses.default_id}", data=data)

    def encoded(name, request):
        getattr(TCLIService.Client(TBinaryProtocol(buffer := TMemoryBuffer())), f"send_{name}")(request)
        return buffer.getvalue()

    def answer(name, request):
        requests.append(encoded(name, request))
        client = TCLIService.Client(TBinaryProtocol(TMemoryBuffer(send(requests[-1]).data)))
        reply = getattr(client, f"recv_{name}")()
        assert reply.status.statusCode == 0, reply
        return reply

    requests = []
    session = answer("OpenSession", ttypes.TOpenSessionReq(client_protocol_i64=42247)).sessionHandle
    operation = answer("ExecuteStatement", ttypes.TExecuteStatementReq(session, "SELECT 1")).operationHandle
    answer("GetOperationStatus", ttypes.TGetOperationStatusReq(operation))
    answer("GetTables", ttypes.TGetTablesReq(session, "main", "%", "%", ["TABLE"]))
    requests.append(encoded("FetchResults", ttypes.TFetchResultsReq(operation, maxRows=10)))
    for _ in range(effort(1000, 50_000)):
        send(bytes(spoiled_sequence(chance.choice(requests), [*range(16), 127, 255], chance)))
    call.verify()


def furnish(call):
    """Makes one of most things, and returns the values that lead to them, by the names that fields have for them."""
    warehouse = call.workspace.warehouses.default_id
    job = call("POST 2.2/jobs/create", name="x", tasks=[task("x"), task("y", "x")])["job_id"]
    runs = [call("POST 2.2/jobs/run-now", job_id=job)["run_id"] for _ in range(2)]
    call("POST 2.2/jobs/runs/cancel", run_id=runs[0])
    runs += [each["run_id"] for each in call("GET 2.2/jobs/runs/get", run_id=runs[0])["tasks"]]
    call(f"{UC}/schemas", catalog_name="main", name="x")
    call(f"{UC}/volumes", catalog_name="main", schema_name="x", name="x", volume_type="MANAGED")
    statement = call("POST 2.0/sql/statements", warehouse_id=warehouse, statement="CREATE TABLE main.x.x (x int)")
    call(f"{UC}/entity-tag-assignments", entity_type="catalogs", entity_name="main", tag_key="x", tag_value="x")
    call("POST 2.1/tag-policies", tag_key="x")
    call("POST 2.0/secrets/scopes/create", scope="x")
    call("POST 2.0/secrets/put", scope="x", key="x", string_value="x")
    call("POST 2.0/workspace/mkdirs", path="/x")
    cluster = call(
        "POST 2.1/clusters/create",
        cluster_name="x",
        spark_version="15.4.x-scala2.12",
        node_type_id="i3.xlarge",
        num_workers=1,
    )
    context = call("POST 1.2/contexts/create", clusterId=cluster["cluster_id"], language="sql")
    made = [
        call("POST 2.0/preview/scim/v2/Groups", displayName="x")["id"],
        call("POST 2.0/preview/scim/v2/Users", userName="x@example.com")["id"],
        call("POST 2.0/policies/clusters/create", name="x", definition="{}")["policy_id"],
        call("POST 2.0/instance-pools/create", instance_pool_name="x", node_type_id="i3.xlarge")["instance_pool_id"],
        call("POST 2.0/sql/queries", query={"display_name": "x", "query_text": "SELECT 1", "warehouse_id": warehouse})[
            "id"
        ],
        call("POST 2.0/lakeview/dashboards", display_name="x")["dashboard_id"],
        call("POST 2.0/notification-destinations", display_name="x", config={"email": {"addresses": ["x"]}})["id"],
        *(warehouse, str(job), statement["statement_id"]),
    ]
    return {
        "job_id": [job],
        "run_id": runs,
        "warehouse_id": [warehouse],
        "cluster_?id": [cluster["cluster_id"]],
        "context_?id": [context["id"]],
        "pipeline_id": [
            call("POST 2.0/pipelines", name="x", serverless=True, catalog="main", schema="x")["pipeline_id"]
        ],
        "handle": [call("POST 2.0/dbfs/create", path="/handle")["handle"]],
        "id": made,
        "path": ["/x", "/x/y", "/handle"],
        "catalog(_name)?": ["main"],
        "schema(_name)?|scope|key|rest": ["x"],
        "entity_type": ["catalogs", "tables", "columns"],
        "object_type": ["jobs", "clusters", "sql/warehouses", "directories"],
        "kind": ["catalog", "schema", "table"],
        "name": ["x", "main", "main.x", "main.x.x", "main.x.x.x"],
        "principal": ["x@example.com", "account users"],
        "contents?|data": [base64.b64encode(b"x").decode()],
    }


class Inventor:
    """Invents values that are mostly of the right type, since the wrong ones never get far."""

    def __init__(self, known, chance):
        self._known = known
        self._chance = chance

    def value(self, name, wanted, depth=0):
        choice = self._chance.choice
        roll = self._chance.random()
        fitting = next((values for ending, values in self._known.items() if re.search(f"(?i)({ending})$", name)), None)
        if roll < 0.03 or (wanted == "any" and (roll < 0.5 or not fitting)):
            return choice(WRONG)
        match wanted:
            case [item]:
                return [self.value(name, item, depth + 1) for _ in range(choice((0, 1, 1, 2)))]
            case {"*": item}:
                return {choice(("x", *ODD_TEXTS)): self.value(name, item, depth + 1)}
            case "boolean":
                return roll < 0.5
            case _ if wanted in MODELS:
                return self.document(MODELS[wanted], depth + 1)
            case _ if wanted in ENUMS and roll < 0.9:
                return choice(ENUMS[wanted])
            case _ if fitting and roll < 0.85:
                return choice(fitting)
            case "integer" | "number":
                return choice(ODD_NUMBERS)
        return choice(choice((["x"], ["x"], CONSTANTS, ODD_TEXTS)))

    def document(self, fields, depth=0):
        share = self._chance.choice((0.1, 0.3, 0.9)) / (1 + depth**2)
        wanted = [
            name
            for name in fields
            if self._chance.random() < (0.8 if re.search("(^name|_key|[iI]d)$", name) and depth < 3 else share)
        ]
        return {name: self.value(name, fields[name], depth) for name in wanted}

    def path(self, rule):
        def segment(found):
            converter, name = found.groups()
            if converter and converter.startswith("any"):
                return self._chance.choice(re.findall(r"[\w./-]+", converter)[1:])
            return str(self.value(name, "integer" if converter == "int" else "string"))

        return re.sub(r"<(?:([^>]*):)?(\w+)>", segment, rule.rule)


@pytest.mark.parametrize("service", sorted({route.blueprint.name for route in all_routes()}))
def test_every_route(service, chance, effort):
    bugs = {}
    for blueprint, rule, view in all_routes():
        if blueprint.name != service:
            continue
        call = Caller()
        invent = Inventor(furnish(call), chance)
        call.bugs = bugs
        operation = view.operation if isinstance(view, OperationView) else None
        fields = operation.arguments if operation else dict.fromkeys(ARGUMENTS, "any")
        for _ in range(effort(40, 1500)):
            method = chance.choice(sorted(rule.methods))
            document = invent.document(fields)
            if chance.random() < 0.2:
                document[chance.choice(ARGUMENTS)] = chance.choice(WRONG)
            if chance.random() < 0.25:
                call.send(method, invent.path(rule), query=document)
            else:
                call.send(method, invent.path(rule), body=document)
        call.workspace.stop_work()
    call.verify()

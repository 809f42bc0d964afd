"""What the tests share."""

import os
import subprocess
import sysconfig
import textwrap
from pathlib import Path

import urllib3

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures"
SCRIPTS = Path(sysconfig.get_path("scripts"))
REQUIRED = 'terraform {\n  required_providers {\n    databricks = { source = "databricks/databricks" }\n  }\n}\n'
SCHEMA = 'resource "databricks_schema" "s" {\n  catalog_name = "main"\n  name = "s"\n}\n'


class Api:
    """Plain HTTP, for what a client library would hide or refuse to send."""

    def __init__(self, fake, token=None):
        self.fake = fake
        self.token = token or fake.env["DATABRICKS_TOKEN"]

    def send(self, route, json=None, *, token="", headers=None, **options):
        method, path = route.split(" ", 1)
        token = token if token != "" else self.token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        url = self.fake.url + (path if path.startswith("/") else f"/api/{path}")
        with urllib3.PoolManager(retries=False) as pool:
            return pool.request(method, url, json=json, headers=headers, **options)

    def __call__(self, route, json=None, **options):
        response = self.send(route, json, **options)
        assert response.status == 200, response.data
        return response.json()

    def refusal(self, route, json=None, **options):
        response = self.send(route, json, **options)
        assert response.status >= 400, response.data
        return f"{response.status} {response.json()['error_code']}: {response.json()['message']}"

    def statement(self, text, **fields):
        return self("POST 2.0/sql/statements", {"statement": text, "warehouse_id": self.fake.warehouse_id, **fields})

    def sql(self, text, **fields):
        reply = self.statement(text, **fields)
        assert reply["status"]["state"] == "SUCCEEDED", reply["status"]
        return reply["result"].get("data_array", [])

    def sql_error(self, text, **fields):
        status = self.statement(text, **fields)["status"]
        assert status["state"] == "FAILED", status
        return status["error"]["message"]

    def job(self, *tasks, **settings):
        return self("POST 2.2/jobs/create", {"name": "job", "tasks": list(tasks or [task("a")]), **settings})["job_id"]

    def start(self, job_id, **request):
        return self("POST 2.2/jobs/run-now", {"job_id": job_id, **request})["run_id"]

    def run(self, run_id, query=""):
        return self(f"GET 2.2/jobs/runs/get?run_id={run_id}&{query}")

    def finish(self, run_id, query=""):
        for _ in range(2000):
            if (run := self.run(run_id, query))["status"]["state"] == "TERMINATED":
                return run
        raise AssertionError(f"the run never ended: {run['state']}")

    def output(self, run_id):
        return self(f"GET 2.2/jobs/runs/get-output?run_id={run_id}")


def task(key, *upstream, **fields):
    kind = {} if any(name.endswith("_task") for name in fields) else {"notebook_task": {"notebook_path": f"/{key}"}}
    needs = [each if isinstance(each, dict) else {"task_key": each} for each in upstream]
    return {"task_key": key, **kind, **({"depends_on": needs} if needs else {}), **fields}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return folder


def module(folder, *blocks):
    return write(folder, {"main.tf": REQUIRED + "\n".join(map(textwrap.dedent, blocks))})


def shell_environment(**extra):
    return os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"} | extra


def command(*arguments, cwd=ROOT, **environment):
    """Runs an installed command, as a user would."""
    done = subprocess.run(
        arguments, cwd=cwd, env=shell_environment(**environment), capture_output=True, text=True, timeout=900
    )
    done.output = done.stdout + done.stderr
    assert "Traceback" not in done.output, done.output
    return done


def check(*arguments, **options):
    return command("tofu-harness", "check", *arguments, **options)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")

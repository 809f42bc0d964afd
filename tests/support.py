"""This module holds what the tests share: a plain HTTP client, builders of jobs and modules, and a command runner."""

import os
import subprocess
import sysconfig
import textwrap
import time
from pathlib import Path

import urllib3

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "fixtures"
SCRIPTS = Path(sysconfig.get_path("scripts"))
REQUIRED = 'terraform {\n  required_providers {\n    databricks = { source = "databricks/databricks" }\n  }\n}\n'
SCHEMA = 'resource "databricks_schema" "s" {\n  catalog_name = "main"\n  name = "s"\n}\n'
_MAX_READS_OF_A_RUN = 2000
_COMMAND_TIMEOUT_SECONDS = 900


class Api:
    """This client speaks plain HTTP to a fake, for what a client library would hide or refuse to send.

    A route is a method and a path, such as `GET 2.2/jobs/list`. A path with no leading slash is under `/api/`.
    """

    def __init__(self, fake, token=None, url=None):
        self.fake = fake
        self.url = url
        self.token = token or fake.env["DATABRICKS_TOKEN"]

    def send(self, route, json=None, *, token="", headers=None, **options):
        """Returns the response, whatever its status. `token=None` sends no credential."""
        method, path = route.split(" ", 1)
        if not path.startswith("/"):
            path = f"/api/{path}"
        if token == "":
            token = self.token
        all_headers = {"Authorization": f"Bearer {token}"} if token else {}
        all_headers.update(headers or {})
        with urllib3.PoolManager(retries=False) as pool:
            return pool.request(method, (self.url or self.fake.url) + path, json=json, headers=all_headers, **options)

    def __call__(self, route, json=None, **options):
        """Returns the JSON of a call that must succeed."""
        response = self.send(route, json, **options)
        assert response.status == 200, response.data
        return response.json()

    def refusal(self, route, json=None, **options):
        """Returns `STATUS CODE: message` of a call that must fail."""
        response = self.send(route, json, **options)
        assert response.status >= 400, response.data
        return f"{response.status} {response.json()['error_code']}: {response.json()['message']}"

    def statement(self, text, **fields):
        return self("POST 2.0/sql/statements", {"statement": text, "warehouse_id": self.fake.warehouse_id, **fields})

    def sql(self, text, **fields):
        """Returns the rows of a statement that must succeed."""
        reply = self.statement(text, **fields)
        assert reply["status"]["state"] == "SUCCEEDED", reply["status"]
        return reply["result"].get("data_array", [])

    def sql_error(self, text, **fields):
        """Returns the message of a statement that must fail."""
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
        """Reads a run until it has ended, and returns it."""
        for _ in range(_MAX_READS_OF_A_RUN):
            run = self.run(run_id, query)
            if run["status"]["state"] == "TERMINATED":
                return run
        raise AssertionError(f"the run never ended: {run['state']}")

    def output(self, run_id):
        return self(f"GET 2.2/jobs/runs/get-output?run_id={run_id}")


def task(key, *upstream, **fields):
    """Builds a task's settings. It runs a notebook unless `fields` names another kind."""
    settings = {"task_key": key}
    if not any(name.endswith("_task") for name in fields):
        settings["notebook_task"] = {"notebook_path": f"/{key}"}
    if upstream:
        settings["depends_on"] = [each if isinstance(each, dict) else {"task_key": each} for each in upstream]
    return settings | fields


def write(folder, files):
    """Writes files by their relative paths, with text dedented, and returns the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return folder


def module(folder, *blocks):
    """Writes a module of these blocks that requires the Databricks provider, and returns the folder."""
    return write(folder, {"main.tf": REQUIRED + "\n".join(map(textwrap.dedent, blocks))})


def shell_environment(**extra):
    return os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"} | extra


def command(*arguments, cwd=ROOT, **environment):
    """Runs an installed command, as a user would. The result's `output` is both of its streams."""
    result = subprocess.run(
        arguments,
        cwd=cwd,
        env=shell_environment(**environment),
        capture_output=True,
        text=True,
        timeout=_COMMAND_TIMEOUT_SECONDS,
    )
    result.output = result.stdout + result.stderr
    assert "Traceback" not in result.output, result.output
    return result


def check(*arguments, **options):
    return command("tofu-harness", "check", *arguments, **options)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def wait_until(condition):
    deadline = time.monotonic() + _COMMAND_TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)

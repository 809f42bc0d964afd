"""Gathers from the workspace all that a task needs to really run, so that the run itself needs no lock."""

import os
from typing import Protocol

from fake_databricks.core.errors import InvalidParameter, NotServed
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.executors.dbt import DbtRun
from fake_databricks.executors.sql_file import SqlFileRun
from fake_databricks.host import dbt_environment, tls
from fake_databricks.iam.credentials import Credentials
from fake_databricks.iam.identity import Identity
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.files.workspace_tree import Files
from fake_databricks.services.jobs.definition.saved_jobs import Jobs
from fake_databricks.services.jobs.scheduling.model import Attempt
from fake_databricks.services.jobs.scheduling.task_runner import Work, parameters_of
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.warehouses import Warehouses, connection_settings


class TaskHost(Protocol):
    """These are the parts of a workspace that a task needs."""

    url: str
    credentials: Credentials
    engine: Engine
    files: Files
    identity: Identity
    jobs: Jobs
    metastore: Metastore
    warehouses: Warehouses


def prepare(workspace: TaskHost, attempt: Attempt) -> Work:
    """A run acts as its job's owner, or as `run_as`."""
    run_as = attempt.run.settings.get("run_as", {})
    principal = run_as.get("user_name") or run_as.get("service_principal_name") or workspace.jobs.owner(attempt.run.job)
    settings = attempt.task.get("dbt_task") or attempt.task["sql_task"]
    if (
        settings.get("file", settings).get("source", "GIT" if "git_source" in attempt.run.settings else "WORKSPACE")
        == "GIT"
    ):
        raise NotServed("the execution of a task whose source is Git")
    if "warehouse_id" in settings:
        workspace.warehouses.use(settings["warehouse_id"])
    with workspace.identity.acting_as(principal):
        if "dbt_task" in attempt.task:
            return _dbt(workspace, attempt, settings)
        script = workspace.files.export(required(settings["file"], "path"), "AUTO").decode(
            "utf-8-sig", errors="replace"
        )
        return SqlFileRun(workspace.engine, workspace.engine.session(), script, parameters_of(attempt))


def _dbt(workspace: TaskHost, attempt: Attempt, settings: Json) -> DbtRun:
    if not tls.is_available() or not workspace.url:
        raise NotServed("dbt without the thrift extra: install fake-databricks[thrift]")
    if not (program := dbt_environment.command()):
        raise NotServed(f"dbt before it is installed: run 'tofu-harness setup --dbt', or set {dbt_environment.SETTING}")
    if "warehouse_id" not in settings and "profiles_directory" not in settings:
        raise InvalidParameter("A dbt task needs a warehouse_id or a profiles_directory.")
    folder, own = required(settings, "project_directory"), settings.get("profiles_directory")
    place = connection_settings(workspace.url, settings.get("warehouse_id", workspace.warehouses.default_id))
    token, revoke = workspace.credentials.for_task(workspace.identity.caller)
    attempt.cleanups.append(revoke)
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "DBT_ACCESS_TOKEN": token,
        "DBT_HOST": place["server_hostname"],
        "DATABRICKS_CONFIG_FILE": os.devnull,
        **dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(tls.certificate())),
        "DO_NOT_TRACK": "1",
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        "DBT_USE_COLORS": "false",
        "PYTHONUTF8": "1",
        # We are no proxy, so a call to any other host fails at once, on loopback.
        "HTTPS_PROXY": workspace.url,
        "HTTP_PROXY": workspace.url,
        "NO_PROXY": "127.0.0.1",
    }
    connection = without_empty(
        host=place["server_hostname"],
        http_path=place["http_path"],
        catalog=settings.get("catalog") or workspace.metastore.default_catalog,
        schema=settings.get("schema") or "default",
        connection_parameters={"enable_telemetry": False},
    )
    profiles = workspace.files.tree(own if own.startswith("/") else f"{folder}/{own}") if own else None
    return DbtRun(
        program, parameters_of(attempt).arguments, workspace.files.tree(folder), profiles, connection, environment
    )

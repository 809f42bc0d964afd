"""Gathers from the workspace all that a task needs to really run, so that the run itself needs no lock."""

import os
from typing import TYPE_CHECKING

from fake_databricks import tls
from fake_databricks.builds import dbt_environment
from fake_databricks.builds.dbt import DbtRun
from fake_databricks.builds.sql_file import SqlFileRun
from fake_databricks.errors import InvalidParameter, NotServed
from fake_databricks.jobs.playing import Work, parameters_of
from fake_databricks.jobs.runs import Attempt
from fake_databricks.shapes import Json, present, required
from fake_databricks.sql.warehouses import connection_settings

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace


def prepare(workspace: "Workspace", attempt: Attempt) -> Work:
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


def _dbt(workspace: "Workspace", attempt: Attempt, settings: Json) -> DbtRun:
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
    connection = present(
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

"""These functions fill a fake with things for its pages to show, and return the paths of those pages."""

import json

from support import task


def path_of(api, run):
    return run["run_page_url"].removeprefix(api.fake.url)


def nightly_sales(api):
    """A task fails and is retried, and a later one fails for good."""
    scripts = api.fake.scripts
    scripts.add(match={"task": "load_orders"}, attempts=[{"result": "FAILED", "error": "Connection reset"}, {}])
    scripts.add(match={"task": "load_sites"}, states=[{"RUNNING": "4s"}])
    scripts.add(match={"task": "dbt_build"}, states=[{"RUNNING": "9s"}], result="FAILED", error="1 of 3 tests failed")
    loads = task("load_orders", max_retries=1), task("load_sites")
    tasks = *loads, task("dbt_build", "load_orders", "load_sites"), task("publish", "dbt_build", "load_sites")
    settings = {
        "tags": {"team": "sales"},
        "parameters": [{"name": "day", "default": "today"}],
        "trigger": {"periodic": {"interval": 2, "unit": "HOURS"}, "pause_status": "PAUSED"},
    }
    job_id = api.job(*tasks, name="Nightly sales", **settings)
    return path_of(api, api.finish(api.start(job_id, job_parameters={"day": "2026-01-31"})))


def control_flow(api):
    """A repaired run has a condition, a child run, and a loop of which one iteration failed. This returns the run."""
    api.fake.scripts.add(match={"task": "each", "parameters": {"site": "lyon"}}, result="FAILED", error="No Lyon")
    each = task("each", notebook_task={"notebook_path": "/each", "base_parameters": {"site": "{{input}}"}})
    job_id = api.job(
        task("is_due", condition_task={"left": "1", "op": "EQUAL_TO", "right": "1"}),
        task("call", {"task_key": "is_due", "outcome": "true"}, run_job_task={"job_id": api.job(name="The child")}),
        task("sites", "call", for_each_task={"inputs": json.dumps(["oslo", "lyon"]), "task": each}),
        name="Control flow",
    )
    run_id = api.finish(api.start(job_id))["run_id"]
    api("POST 2.2/jobs/runs/repair", {"run_id": run_id, "rerun_all_failed_tasks": True})
    return api.finish(run_id, "include_history=true")


def governed_table(api):
    api.sql("CREATE FUNCTION main.default.redact(text STRING) RETURNS STRING RETURN 'hidden'")
    api.sql(
        "CREATE TABLE main.default.orders (id INT NOT NULL PRIMARY KEY, email STRING COMMENT 'Who ordered')"
        " COMMENT 'One row for each order'"
    )
    api.sql("ALTER TABLE main.default.orders ALTER COLUMN email SET MASK main.default.redact")
    api.sql("ALTER TABLE main.default.orders SET TAGS ('tier' = 'gold')")
    api.sql("GRANT SELECT ON TABLE main.default.orders TO `account users`")
    api.sql("GRANT CREATE CATALOG ON METASTORE TO `account users`")
    return f"/catalog?id={api('GET 2.1/unity-catalog/tables/main.default.orders')['table_id']}"


def failed_pipeline(api):
    api.fake.scripts.add(match={"pipeline": "bronze"}, result="FAILED", error="The source is gone")
    settings = {"name": "bronze", "libraries": [{"notebook": {"path": "/bronze"}}]}
    pipeline_id = api("POST 2.0/pipelines", settings)["pipeline_id"]
    api(f"POST 2.0/pipelines/{pipeline_id}/updates", {})
    api.fake.clock.advance("1m")
    return f"/pipelines/{pipeline_id}"

"""This module makes a history of each recorded scenario, by playing it with real tofu."""

import tempfile
from functools import partial
from pathlib import Path

from fake_databricks.core.json_objects import Json
from recording.module import MODULE_FILE, ScenarioModule
from recording.scenario import Scenario, all_scenarios, module_json
from stores.caller import HistoryCaller
from stores.making import StoreRecipe
from stores.reading import CATALOG_API, list_runs, list_tables, listing, quoted_name, read_everything, read_rows
from tofu_harness import Tofu, TofuError
from tofu_harness.driver.target import Target

_LAST_STEPS = {"jobs": "import"}
"""A scenario is played to its end, unless its later steps take away most of what it made."""
_LITERALS = {"STRING": "'a'", "INT": "1", "LONG": "1", "DOUBLE": "1.5", "DECIMAL": "1.5", "BOOLEAN": "true"}


def recipes() -> dict[str, StoreRecipe]:
    return {f"scenario-{scenario.path.stem}": _recipe_for(scenario) for scenario in all_scenarios()}


def _recipe_for(scenario: Scenario) -> StoreRecipe:
    def history(caller: HistoryCaller) -> None:
        """Real tofu has played these steps of the recorded scenario, and has not destroyed what it made."""
        _play(caller, scenario)
        caller.copy_store()
        read_everything(caller)
        _use_what_tofu_made(caller)

    return StoreRecipe(history, scenario.workspace)


def _play(caller: HistoryCaller, scenario: Scenario) -> None:
    played = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / MODULE_FILE).write_text(module_json({}, {}))
        with Tofu(folder, Target.from_environment(caller.environment), parallelism=1) as tofu:
            module = ScenarioModule(tofu, folder, partial(_send_outside, caller))
            for step, record in zip(scenario.steps, scenario.recorded(), strict=False):
                module.prepare(step)
                _plan_and_apply(tofu, record)
                module.state = tofu.state()
                played.append(step["name"])
                if step["name"] == _LAST_STEPS.get(scenario.path.stem):
                    break
            caller.notes |= {"provider": str(tofu.provider), "steps": played}


def _plan_and_apply(tofu: Tofu, record: Json) -> None:
    """A step may fail only if it failed when it was recorded."""
    try:
        plan = tofu.plan()
        if not plan.empty or plan.drift:
            tofu.apply(plan, verify=False)
    except TofuError:
        if "plan_errors" not in record and "apply_errors" not in record:
            raise


def _send_outside(caller: HistoryCaller, route: str, body: object = None) -> None:
    if route == "SQL":
        caller.sql(str(body))
    else:
        caller.call(route, body)


def _use_what_tofu_made(caller: HistoryCaller) -> None:
    """Run each job, write to each table, and make namesakes, whose ids depend on what was made before."""
    for job in listing(caller, "2.2/jobs/list", "jobs"):
        run = caller.post("2.2/jobs/run-now", job_id=job["job_id"])
        caller.advance("10m")
        if "run_id" in run:
            caller.get("2.2/jobs/runs/get", run_id=run["run_id"])
        caller.post("2.2/jobs/create", name=job["settings"]["name"])
    caller.advance("25h")
    caller.get("2.2/jobs/runs/list", limit=5)
    list_runs(caller, active_only="true")

    for table in list_tables(caller):
        if table["table_type"] == "VIEW":
            continue
        values = ", ".join(_LITERALS.get(column["type_name"], "NULL") for column in table.get("columns", ()))
        caller.sql(f"INSERT INTO {quoted_name(table)} VALUES ({values})")
        read_rows(caller, table)
        caller.call(f"DELETE {CATALOG_API}/tables/{table['full_name']}")
        caller.sql(f"CREATE TABLE {quoted_name(table)} (made_again INT)")
        caller.get(f"{CATALOG_API}/tables/{table['full_name']}")

    for cluster in listing(caller, "2.1/clusters/list", "clusters"):
        caller.post(
            "2.1/clusters/create", spark_version=cluster["spark_version"], node_type_id="i3.xlarge", num_workers=1
        )
    for catalog in listing(caller, f"{CATALOG_API}/catalogs", "catalogs"):
        caller.post(f"{CATALOG_API}/schemas", catalog_name=catalog["name"], name="later")
    caller.post("2.0/workspace/mkdirs", path="/Shared/later")
    caller.get("2.0/workspace/get-status", path="/Shared/later")
    caller.post("2.0/token/create", comment="later")

"""Plays a scenario with real tofu, and gives one record a step."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fake_databricks import FakeDatabricks
from fake_databricks.core.json_objects import Json, without_empty
from recording import exchanges
from recording.scenario import FIXTURES, Scenario, merged, module_json
from tofu_harness import Plan, Tofu, TofuError
from tofu_harness.provider.builtin.errors import BUG
from tofu_harness.tofu.state import Resource

_REFERENCE = re.compile(r"\$\{([\w.]+)\}")


def play(scenario: Scenario, provider: str) -> list[Json]:
    with FakeDatabricks(scenario.workspace) as fake, ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        (folder / "main.tf.json").write_text(module_json({}, {}))
        player = _Player(fake, cleanup.enter_context(Tofu(folder, fake, provider=provider, parallelism=1)), folder)
        records = [*map(player.step, scenario.steps), player.step({"name": "destroy"}, destroy=True)]
        return [exchanges.without_port(record, fake) for record in records]


class _Player:
    def __init__(self, fake: FakeDatabricks, module: Tofu, folder: Path) -> None:
        self._fake = fake
        self._module = module
        self._folder = folder
        self._listener = exchanges.Listener(fake)
        self._blocks: Json = {}
        self._state: dict[str, Resource] = {}

    def step(self, step: Json, *, destroy: bool = False) -> Json:
        record: Json = {"step": step["name"], "provider": str(self._module.provider)}
        self._prepare(step)
        record |= without_empty(outside=self._listener.in_sequence()) | {"requests": []}
        if (plan := self._plan(record, "plan", destroy)) and not (plan.empty and not plan.drift):
            self._apply(record, plan)
            if not destroy:
                self._plan(record, "next_plan", False)
        return record

    def _prepare(self, step: Json) -> None:
        ids = {address: resource.values.get("id") for address, resource in self._state.items()}
        for request in step.get("outside", ()):
            self._behind_its_back(*json.loads(_REFERENCE.sub(lambda found: ids[found[1]] or "", json.dumps(request))))
        for name, content in step.get("files", {}).items():
            (self._folder / name).write_text(content)
        if forgotten := [*step.get("forget", ()), *step.get("reimport", ())]:
            self._module.run("state", "rm", *forgotten)
            self._state = {address: each for address, each in self._state.items() if address not in forgotten}
        imports = {address: ids.get(text[2:-1]) or text for address, text in step.get("import", {}).items()}
        imports |= {address: ids[address] for address in step.get("reimport", ())}
        self._blocks = merged(self._blocks, step.get("set", {}))
        (self._folder / "main.tf.json").write_text(module_json(self._blocks, imports))
        if step["name"] != "destroy":
            self._module.use(FIXTURES / step["module"] if "module" in step else self._folder)

    def _behind_its_back(self, route: str, body: Any = None) -> None:
        if route == "SQL":
            route, body = "POST 2.0/sql/statements", {"statement": body, "warehouse_id": self._fake.warehouse_id}
        method, path = route.split(" ", 1)
        done = exchanges.send(self._fake, without_empty(method=method, path=f"/api/{path}", body=body))
        if done["status"] != 200 or (done["reply"] or {}).get("status", {}).get("state") == "FAILED":
            raise ValueError(f"{route} failed: {done['reply']}")

    def _plan(self, record: Json, key: str, destroy: bool) -> Plan | None:
        plan = None
        try:
            plan = self._module.plan(destroy=destroy)
            record[key] = {change.address: _described(change.to_json()) for change in plan.changes}
            if plan.drift and key == "plan":
                record["drift"] = {address: change.action for address, change in plan.drift.items()}
        except TofuError as error:
            record[f"{key}_errors"] = _errors(error)
        record["requests"] += self._listener.reads()
        return plan

    def _apply(self, record: Json, plan: Plan) -> None:
        try:
            self._module.apply(plan, verify=False)
        except TofuError as error:
            record["apply_errors"] = _errors(error)
        events, before, self._state = self._module.events, self._state, self._module.state()
        needs = {address.partition("[")[0]: set(each.depends_on) for address, each in (before | self._state).items()}
        record["requests"] += self._listener.of_apply(events, needs)
        changes = {address: _changed(before.get(address), resource) for address, resource in self._state.items()}
        record["state"] = {address: changed for address, changed in changes.items() if changed}


def _described(change: Json) -> Json:
    """A delete lists every attribute, which says nothing."""
    attributes = {path: [each["before"], each["after"]] for path, each in change["attributes"].items()}
    extras = {key: change[key] for key in ("replace_paths", "reason", "imported") if change[key]}
    return {"action": change["action"]} | extras | ({} if change["action"] == "delete" else {"attributes": attributes})


def _changed(before: Resource | None, after: Resource) -> Json:
    old, new = dict(_leaves("", before.values if before else {})), dict(_leaves("", after.values))
    is_random = {"id"} if after.type == "terraform_data" else set()
    return {path: new.get(path) for path in (old | new).keys() - is_random if old.get(path) != new.get(path)}


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Nulls and empty collections are left out: a job has hundreds."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{path}.{key}".removeprefix("."), item)
    elif value is not None:
        yield path, value


def _errors(error: TofuError) -> list[str]:
    """Headlines only: the details are each provider's own prose."""
    return sorted(set(error.summaries)) if error.summaries and BUG not in error.summaries else [error.output]

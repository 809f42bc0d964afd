"""This module plays a scenario with real tofu, and makes a record of each step.

A record is one line of a recording. It has the `step`'s name, the `provider` and its `requests`. Where they apply, it
also has the `outside` requests, the `drift`, the `plan`, the changes to the `state`, the `next_plan` after the apply,
and the `plan_errors`, `apply_errors` or `next_plan_errors`.
"""

import tempfile
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from fake_databricks import FakeDatabricks
from fake_databricks.core.json_objects import Json, without_empty
from recording import exchanges
from recording.collector import ExchangeCollector, block_address
from recording.module import MODULE_FILE, ScenarioModule
from recording.scenario import Scenario, module_json
from tofu_harness import Plan, Tofu, TofuError
from tofu_harness.provider.builtin.errors import BUG
from tofu_harness.tofu.plan import Change
from tofu_harness.tofu.state import Resource


def play(scenario: Scenario, provider: str) -> list[Json]:
    """Return a record for each of the scenario's steps, and one for a destroy at the end."""
    with FakeDatabricks(scenario.workspace) as fake, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / MODULE_FILE).write_text(module_json({}, {}))
        with Tofu(folder, fake, provider=provider, parallelism=1) as tofu:
            player = _ScenarioPlayer(fake, tofu, folder)
            records = [player.play_step(step) for step in scenario.steps]
            records.append(player.play_destroy())
            return [exchanges.with_fixed_url(record, fake) for record in records]


class _ScenarioPlayer:
    """A scenario player plans and applies each step, and records what tofu and the provider did."""

    def __init__(self, fake: FakeDatabricks, tofu: Tofu, folder: Path) -> None:
        self._fake = fake
        self._tofu = tofu
        self._module = ScenarioModule(tofu, folder, self._send_outside_request)
        self._collector = ExchangeCollector(fake)

    def play_step(self, step: Json) -> Json:
        record = self._new_record(step["name"])
        self._module.prepare(step)
        if outside := self._collector.take_in_sequence():
            record["outside"] = outside
        plan = self._plan(record, "plan")
        if plan and _needs_apply(plan):
            self._apply(record, plan)
            self._plan(record, "next_plan")
        return record

    def play_destroy(self) -> Json:
        record = self._new_record("destroy")
        self._module.write(imports={})
        plan = self._plan(record, "plan", destroy=True)
        if plan and _needs_apply(plan):
            self._apply(record, plan)
        return record

    def _new_record(self, step_name: str) -> Json:
        return {"step": step_name, "provider": str(self._tofu.provider), "requests": []}

    def _send_outside_request(self, route: str, body: object = None) -> None:
        if route == "SQL":
            route = "POST 2.0/sql/statements"
            body = {"statement": body, "warehouse_id": self._fake.warehouse_id}
        method, path = route.split(" ", 1)
        exchange = exchanges.send(self._fake, without_empty(method=method, path=f"/api/{path}", body=body))
        reply = exchange["reply"] or {}
        if exchange["status"] != HTTPStatus.OK or reply.get("status", {}).get("state") == "FAILED":
            raise ValueError(f"{route} failed: {exchange['reply']}")

    def _plan(self, record: Json, key: Literal["plan", "next_plan"], *, destroy: bool = False) -> Plan | None:
        """Plan, and add the result to the record under `key`. Return None if the plan fails."""
        try:
            plan = self._tofu.plan(destroy=destroy)
        except TofuError as error:
            record[f"{key}_errors"] = _error_summaries(error)
            return None
        finally:
            record["requests"] += self._collector.take_after_plan()
        record[key] = {change.address: _describe_change(change) for change in plan.changes}
        if key == "plan" and plan.drift:
            record["drift"] = {address: change.action for address, change in plan.drift.items()}
        return plan

    def _apply(self, record: Json, plan: Plan) -> None:
        try:
            self._tofu.apply(plan, verify=False)
        except TofuError as error:
            record["apply_errors"] = _error_summaries(error)
        events = self._tofu.events  # The next command replaces them.
        old_state = self._module.state
        self._module.state = self._tofu.state()

        dependency_counts = {
            block_address(address): len(set(resource.depends_on))
            for address, resource in (old_state | self._module.state).items()
        }
        record["requests"] += self._collector.take_after_apply(events, dependency_counts)
        record["state"] = {}
        for address, resource in self._module.state.items():
            if changed := _changed_values(old_state.get(address), resource):
                record["state"][address] = changed


def _needs_apply(plan: Plan) -> bool:
    """An empty plan is applied too if it found drift, so that the state takes the drift in."""
    return not plan.empty or bool(plan.drift)


def _describe_change(change: Change) -> Json:
    description: Json = {"action": change.action}
    if change.replace_paths:
        description["replace_paths"] = list(change.replace_paths)
    if change.reason:
        description["reason"] = change.reason
    if change.imported:
        description["imported"] = change.imported
    # A delete lists every attribute, which says nothing.
    if change.action != "delete":
        description["attributes"] = {path: [before, after] for path, (before, after) in change.attributes.items()}
    return description


def _changed_values(before: Resource | None, after: Resource) -> Json:
    """Return the new value at each dotted path where a resource's state has changed."""
    old = dict(_leaves(before.values)) if before else {}
    new = dict(_leaves(after.values))
    paths = old.keys() | new.keys()
    if after.type == "terraform_data":
        paths.discard("id")  # It is random.
    return {path: new.get(path) for path in paths if old.get(path) != new.get(path)}


def _leaves(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, object]]:
    """Yield each value with its dotted path. Nulls and empty collections are left out, since a job has hundreds."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _leaves(item, (*path, str(index)))
    elif value is not None:
        yield ".".join(path), value


def _error_summaries(error: TofuError) -> list[str]:
    """Return only the summaries, since each provider words the details in its own way. A crash keeps all its output."""
    if not error.summaries or BUG in error.summaries:
        return [error.output]
    return sorted(set(error.summaries))

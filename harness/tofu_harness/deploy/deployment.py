"""One contract or module in one workspace: planned, provisioned and built."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from fake_databricks.core import masking
from fake_databricks.core.errors import SetupError
from fake_databricks.host.commands import Interrupted
from tofu_harness.contract import residency
from tofu_harness.contract.model import BUILD_TAG, Contract
from tofu_harness.deploy import gates
from tofu_harness.deploy.state_dir import Owner, StateDir, default_folder
from tofu_harness.driver.progress import Progress
from tofu_harness.driver.target import Target
from tofu_harness.driver.tofu import Tofu
from tofu_harness.errors import CheckFailed
from tofu_harness.runs.outcome import Outcome
from tofu_harness.runs.selection import Selected, select_builds
from tofu_harness.runs.wait_clock import WaitClock
from tofu_harness.tofu import process
from tofu_harness.tofu.plan import Plan

_REAL_TIMEOUT_SECONDS = 3600


@dataclass
class Request:
    """What the command line asks of every deployment that it names."""

    target: Target
    tofu_options: dict[str, Any]
    env: str = ""
    mode: str = "amend"
    dry_run: bool = False
    allow_data_loss: bool = False
    build_id: str | None = None
    pace: WaitClock = field(default_factory=WaitClock)

    @property
    def builds(self) -> bool:
        return self.mode.endswith("-and-build")


def say(text: str, prefix: str = "") -> None:
    click.echo("\n".join(prefix + line for line in masking.clean(text, os.environ).splitlines()))


class Deployment:
    def __init__(self, source: Contract | Path, request: Request, state_dir: Path | None, prefix: str = "") -> None:
        self._source = source
        self._contract = source if isinstance(source, Contract) else None
        self._request = request
        self._prefix = prefix
        self.name = source.id if isinstance(source, Contract) else str(source)
        self._state = StateDir(state_dir or default_folder(self.name, request.env, request.target.url))
        self._progress = Progress(prefix)
        self._builds: list[Selected] = []
        self.provider = ""

    def say(self, text: str) -> None:
        say(text, self._prefix)

    def _watch(self, command: str, seconds: float) -> None:
        if number := self._request.pace.signal:
            raise Interrupted(number)
        self._progress(command, seconds)

    def _waiting_for_lock(self) -> Callable[[], None]:
        started = time.monotonic()
        return lambda: self._watch(f"another command on {self._state.folder}", time.monotonic() - started)

    @contextmanager
    def _planned(self) -> Iterator[tuple[Tofu, Plan, Owner]]:
        target = self._request.target
        if self._contract and not target.warehouse_id:
            raise SetupError("DATABRICKS_WAREHOUSE_ID is not set: a contract's tables are made on that warehouse")
        options: dict[str, Any] = self._request.tofu_options | {
            "progress": self._watch,
            "state_file": self._state.state_file,
        }
        timeout = _REAL_TIMEOUT_SECONDS if target.real else process.DEFAULT_TIMEOUT
        with (
            self._state.locked(self._waiting_for_lock()),
            Tofu(self._source, target, timeout=timeout, **options) as module,
        ):
            owner = Owner(
                target.url, module.provider.kind, self._contract.id if self._contract else "", self._request.env
            )
            self._state.check(owner)
            self.provider = str(module.provider)
            self.say(f"Planning {self.name} on {target.url}, with {module.tool} and {module.provider}")
            self.say("\n".join([f"State: {self._state.folder}", *(f"Warning: {text}" for text in module.warnings)]))
            plan = module.plan()
            self.say(f"{plan.describe()}\nPlan: {plan.summary}")
            yield module, plan, owner

    def plan(self) -> Plan:
        with self._planned() as (_, plan, _):
            return plan

    def provision(self) -> Plan:
        request = self._request
        if self._contract:
            residency.enforce(self._contract)
        with self._planned() as (module, plan, owner):
            if request.mode == "create-only":
                gates.refuse_changes(plan)
            if not request.allow_data_loss:
                gates.refuse_data_loss(plan)
            if request.dry_run:
                self._builds = [Selected(name, "") for name in self._planned_builds(plan)]
                return plan
            self._watch("tofu apply", 0)
            self._state.claim(owner)
            module.apply(plan, verify=False)
            self.say(f"Applied: {plan.counts}")
            if request.builds:
                self._builds = select_builds(module.state_file.resources(), self._contract, request.build_id)
        return plan

    def _planned_builds(self, plan: Plan) -> list[str]:
        """A dry run has no job to look at but the planned one."""
        jobs = {c.address: c.after for c in plan.resources.values() if c.type == "databricks_job" and c.after}
        keys = {address: (job.get("tags") or {}).get(BUILD_TAG) for address, job in jobs.items()}
        wanted = self._request.build_id
        return [
            jobs[address].get("name", address)
            for address, key in keys.items()
            if (wanted in (key, address) if wanted else key or not any(keys.values()))
            and not jobs[address].get("continuous")
        ]

    def build(self, *, full_refresh: bool) -> list[Outcome]:
        if self._request.dry_run:
            for build in self._builds:
                self.say(f"Would start one run of '{build.name}'" + " with --full-refresh" * full_refresh)
            return []
        from tofu_harness.runs.runner import Builder

        builder = Builder(self._request.target.client().jobs, self._request.pace, os.environ)
        outcomes = []
        for build in self._builds:
            self.say(f"Building '{build.name}'" + " with --full-refresh" * full_refresh)
            outcomes.append(builder.run(build, lambda line: self.say(f"  {line}"), full_refresh=full_refresh))
        if not outcomes:
            self.say("The contract has no build to run")
        return outcomes


def require_success(outcomes: list[Outcome]) -> None:
    if failed := [f"'{outcome.name}' ended {outcome.result}" for outcome in outcomes if not outcome.ok]:
        raise CheckFailed(f"the build {'; '.join(failed)}")

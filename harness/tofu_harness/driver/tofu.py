"""One deployment, driven through real tofu."""

import itertools
import json
import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any, Self

from fake_databricks import FakeDatabricks
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from tofu_harness.contract.model import Contract
from tofu_harness.driver.prepared import Prepared, Setting
from tofu_harness.driver.source import Source, read_source
from tofu_harness.driver.target import Target
from tofu_harness.errors import CheckFailed, TofuError
from tofu_harness.module import guards
from tofu_harness.runs.outcome import Outcome
from tofu_harness.runs.selection import select_builds
from tofu_harness.runs.wait_clock import FakeWaitClock, WaitClock
from tofu_harness.tofu import events, process
from tofu_harness.tofu.plan import Plan
from tofu_harness.tofu.state import Resource, read_state
from tofu_harness.tofu.state_file import StateFile
from tofu_harness.tofu.toolchain import find_tofu

StrPath = str | os.PathLike[str]
Variables = Mapping[str, object]

_HAS_CHANGES = 2


class Tofu:
    """Works on a copy of `module`, or on a contract, against `workspace`. Use it in a `with` block, or call `close`.

    Tofu gets none of this process's environment but PATH; `environment` adds to it. With `defer_init`, a module that
    has nothing to install gets no `tofu init`, and one that tofu cannot load is refused by its first command instead.
    """

    def __init__(
        self,
        module: Source,
        workspace: FakeDatabricks | Target,
        *,
        variables: Variables | None = None,
        var_files: Sequence[StrPath] = (),
        provider: StrPath | None = None,
        tofu: StrPath | None = None,
        allow_providers: Collection[str] = (),
        allow_provisioners: bool = False,
        timeout: float = process.DEFAULT_TIMEOUT,
        parallelism: int = 10,
        environment: Mapping[str, str] | None = None,
        state_file: StrPath | None = None,
        progress: Callable[[str, float], None] = lambda command, seconds: None,
        defer_init: bool = False,
    ) -> None:
        self.target = Target.of(workspace)
        self.variables = dict(variables or {})
        self._var_files = [Path(path).resolve(strict=True) for path in var_files]
        self._planned_with: tuple[Path | None, Variables | None] = (None, None)
        self._defer_init = defer_init
        self.timeout = timeout
        self._parallelism = f"-parallelism={parallelism}"
        self._progress = progress
        self._serial = itertools.count()
        self.events: list[Json] = []
        """What the last command reported."""
        source = read_source(module)
        self.tool = find_tofu(tofu)
        with ExitStack() as cleanup:
            self._scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tofu-harness-")))
            self.state_file = StateFile(Path(state_file or self._scratch / "terraform.tfstate").absolute())
            self._setting = Setting(
                self.tool,
                self.target,
                self.state_file,
                provider,
                allow_providers,
                allow_provisioners,
                dict(environment or {}),
            )
            self._version = cleanup.enter_context(ExitStack())
            self.use(source)
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def use(self, module: Source) -> Self:
        """Moves on to another version of the deployment. The state stays."""
        source, scratch = read_source(module), self._scratch / f"version-{next(self._serial)}"
        with ExitStack() as cleanup:
            prepared = Prepared(source, self._setting, scratch, cleanup, self.timeout)
            if prepared.needs_init or not self._defer_init:
                prepared.init()
            self._version.close()
            self._version.push(cleanup.pop_all())
        self._prepared, self._copy = prepared, prepared.copy
        self.contract = source if isinstance(source, Contract) else None
        self.provider, self.warnings = prepared.wiring.provider, prepared.wiring.warnings
        return self

    @property
    def declared_variables(self) -> set[str]:
        return self._copy.root.variables()

    def run(self, *arguments: str) -> str:
        """Runs any tofu command in the copy, and returns what it printed."""
        self._prepared.init()
        return self._run(*arguments, any_type=True).stdout

    def _run(self, *arguments: str, any_type: bool = False) -> CompletedProcess[str]:
        name = process.label([self.tool.path, *arguments])
        calls_before = self.target.fake.journal.recorded if self.target.fake else 0

        def watch(seconds: float) -> str | None:
            self._progress(name, seconds)
            return f"the fake at {self.target.url} has stopped" if self.target.has_died() else None

        done = self._prepared.run(list(arguments), self.timeout, watch, any_type=any_type)
        self.events = events.read_events(done.stdout) if arguments[0] != "show" else self.events
        has_changes = done.returncode == _HAS_CHANGES and any(
            each.get("type") == "change_summary" for each in self.events
        )
        if not done.returncode or (has_changes and not any_type and arguments[0] == "plan"):
            return done
        self._prepared.init()
        errors = events.errors_in(self.events) if arguments[0] != "show" else []
        said = "\n".join(map(events.describe, errors)) or done.stderr.strip() or done.stdout.strip()
        if any(map(events.is_wrong_call, errors)):
            raise SetupError(f"{self._copy.root.shown}: {said}")
        said = "\n".join([said, *self.target.explanations(calls_before)])
        raise TofuError(name, done.returncode, said, [error["summary"] for error in errors])

    def _variable_flags(self, variables: Variables | None) -> list[str]:
        """Text is read as `-var` reads it, by the variable's type. Other values go through JSON."""
        given = self.variables | dict(variables or {})
        for name in sorted(given.keys() - self.declared_variables):
            raise SetupError(f"{self._copy.root.shown} declares no variable '{name}'")
        flags = [f"-var-file={path}" for path in self._var_files]
        if self.target.warehouse_id and "warehouse_id" in self.declared_variables:
            flags.insert(0, f"-var=warehouse_id={self.target.warehouse_id}")
        if typed := {name: value for name, value in given.items() if not isinstance(value, str)}:
            (self._scratch / "typed.tfvars.json").write_text(json.dumps(typed))
            flags.append(f"-var-file={self._scratch / 'typed.tfvars.json'}")
        return flags + [f"-var={name}={value}" for name, value in given.items() if isinstance(value, str)]

    def plan(self, *, variables: Variables | None = None, destroy: bool = False) -> Plan:
        """`variables` hold for this plan alone."""
        return self._show(self._save_plan(variables, destroy=destroy)[0])

    def _save_plan(self, variables: Variables | None = None, *, destroy: bool = False) -> tuple[Path, bool]:
        """The plan's file, and whether it changes anything, be it only an output."""
        file = self._scratch / f"{next(self._serial)}.tfplan"
        flags = [self._parallelism, f"-destroy={destroy}", f"-out={file}", *self._variable_flags(variables)]
        done = self._run("plan", "-json", "-detailed-exitcode", *flags)
        self._planned_with = (file, variables)
        return file, done.returncode == _HAS_CHANGES

    def _show(self, file: Path) -> Plan:
        return Plan.from_json(json.loads(self._run("show", "-json", str(file)).stdout), str(self.provider), file)

    def apply(self, plan: Plan | None = None, *, variables: Variables | None = None, verify: bool = True) -> Plan:
        """Applies, and returns the plan that it applied. Its variables hold from then on.

        Raises unless the next plan is empty, or `verify` is off.
        """
        plan = plan or self.plan(variables=variables)
        file, planned_variables = self._planned_with
        if plan.file != file:
            raise SetupError("only the latest plan can be applied")
        self.variables |= planned_variables or {}
        self._run("apply", "-json", self._parallelism, str(file))
        if verify:
            self.verify()
        return plan

    def verify(self) -> None:
        file, has_changes = self._save_plan()
        if has_changes and not (plan := self._show(file)).empty:
            raise CheckFailed(
                f"the plan after the apply is not empty on {self.provider}, {plan.summary}:\n{plan.describe()}"
            )

    def import_resource(self, address: str, resource_id: str) -> None:
        self.run("import", "-no-color", *self._variable_flags(None), address, resource_id)

    def destroy(self, *, refresh: bool = True) -> None:
        """`prevent_destroy` does not stop it."""
        self._copy.edit(guards.allow_destroy)
        flags = [self._parallelism, f"-refresh={refresh}", *self._variable_flags(None)]
        self._run("destroy", "-json", "-auto-approve", *flags)

    def state(self) -> dict[str, Resource]:
        self._prepared.init()
        return read_state(json.loads(self._run("show", "-json").stdout))

    def build(self, *, full_refresh: bool = False) -> list[Outcome]:
        """Runs each build to its end. On a fake in this process, the wait takes no real time."""
        from tofu_harness.runs.runner import Builder

        pace = FakeWaitClock(self.target.fake) if self.target.fake else WaitClock()
        builder = Builder(self.target.client().jobs, pace, {**os.environ, **self.target.environment})
        # Asked of tofu: `environment` may have encrypted the state, or chosen another of tofu's workspaces.
        return [builder.run(each, full_refresh=full_refresh) for each in select_builds(self.state(), self.contract)]

    def outputs(self) -> dict[str, Any]:
        return {name: output["value"] for name, output in json.loads(self.run("output", "-json")).items()}

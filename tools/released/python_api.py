"""Lists the exported names, their members and their arguments, and those of the objects that they hand out."""

import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import fake_databricks
import tofu_harness
from fake_databricks import FakeDatabricks, Workspace
from reference_page import INNER_MEMBERS
from tofu_harness import Assumption, Cli, Tofu, TofuError, load_contract

CONTRACT = Path(__file__).parents[2] / "fixtures/contracts/sites-summary/v1"


def facts() -> Iterator[str]:
    for package in (fake_databricks, tofu_harness):
        for name in package.__all__:
            exported = getattr(package, name)
            yield f"{package.__name__} exports {name}"
            yield from _base_classes(name, exported)
            yield from _arguments(name, exported)
    with FakeDatabricks() as fake, Tofu(CONTRACT, fake, provider="builtin") as module:
        yield from _members_of_the_fake(fake)
        yield from _members_of_the_harness(fake, module)


def _members_of_the_fake(fake: FakeDatabricks) -> Iterator[str]:
    fake.client().current_user.me()
    yield from _members("FakeDatabricks", fake)
    yield from _members("Workspace", Workspace())
    yield from _members("Workspace.settings", fake.workspace.settings)
    yield from _members("FakeDatabricks.journal", fake.journal)
    yield from _members("a call in the journal", next(iter(fake.journal)))
    # The other members of these four are for the workspace's own services.
    yield from _members("FakeDatabricks.clock", fake.clock, ["advance", "mode", "now", "timestamp"])
    yield from _members("FakeDatabricks.scripts", fake.scripts, ["add"])
    yield from _members("FakeDatabricks.faults", fake.faults, ["add", "unfired"])
    yield from _members("FakeDatabricks.notifications", fake.notifications, ["emails", "to_json", "webhooks"])


def _members_of_the_harness(fake: FakeDatabricks, module: Tofu) -> Iterator[str]:
    plan = module.apply(verify=False)
    contract = load_contract(CONTRACT)
    yield from _members("Tofu", module)
    yield from _members("Tofu.target", module.target)
    yield from _members("Tofu.tool", module.tool)
    yield from _members("Tofu.provider", module.provider, ["binary", "kind", "package", "version"])
    yield from _members("Tofu.state_file", module.state_file)
    yield from _members("a resource in the state", next(iter(module.state().values())))
    yield from _members("Plan", plan)
    yield from _members("Change", plan.changes[0])
    yield from _members("Assumption", Assumption("cloud", "aws"))
    yield from _members("Outcome", module.build()[0])
    yield from _members("TofuError", TofuError("tofu plan", 1, ""))
    yield from _members("a contract", contract)
    yield from _members("a contract's expose", contract.exposes[0])
    yield from _members("a contract's column", contract.exposes[0].columns[0])
    yield from _members("a contract's build", contract.builds[0])
    cli = Cli(fake, provider="builtin")
    yield from _members("Cli", cli)
    with cli.start("true") as running:
        yield from _members("a running command", running)
        yield from _members("a finished command", running.wait())


def _base_classes(name: str, exported: object) -> Iterator[str]:
    if isinstance(exported, type):
        for base in exported.__mro__[1:-1]:
            yield f"{name} is a {base.__name__}"


def _members(owner: str, instance: object, names: list[str] | None = None) -> Iterator[str]:
    for name in names or dir(instance):
        if name.startswith("_") or name in INNER_MEMBERS or not hasattr(instance, name):
            continue
        yield f"{owner} has {name}"
        member = getattr(instance, name)
        if inspect.ismethod(member):
            yield from _arguments(f"{owner}.{name}", member)


def _arguments(name: str, function: Callable[..., Any]) -> Iterator[str]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # An exception that keeps the constructor of Python's own.
        return
    needed = []
    for position, parameter in enumerate(parameters):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{name}() takes any {parameter.kind.description} arguments"
            continue
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{name}() takes {parameter.name} at position {position}"
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{name}() takes {parameter.name} by name"
        if parameter.default is parameter.empty:
            needed.append(parameter.name)
        elif isinstance(parameter.default, str | int | float | None):
            yield f"{name}() defaults {parameter.name} to {parameter.default!r}"
    yield f"{name}() needs only ({', '.join(needed)})"

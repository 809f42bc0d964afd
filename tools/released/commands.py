"""Lists the commands and their options, the environment variables, and the keys of the reports."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import entry_points
from pathlib import Path
from xml.etree import ElementTree

import click

import fake_databricks
import tofu_harness
from fake_databricks import FakeDatabricks

FIXTURES = Path(__file__).parents[2] / "fixtures"
_OWN_VARIABLE = re.compile(r'"((?:FAKE_DATABRICKS|TOFU_HARNESS|FLUID_DATABRICKS)_[A-Z_]+)"')
_PRINT_ENVIRONMENT = "import os; print(*os.environ)"
_EXEC_PREFIXES = ("DATABRICKS_", "TF_VAR_", "TOFU_HARNESS_", "CHECKPOINT_")


def option_facts() -> Iterator[str]:
    for program in ("fake-databricks", "tofu-harness"):
        [script] = entry_points(group="console_scripts", name=program)
        group = script.load()
        yield from _options(program, group)
        for name, command in group.commands.items():
            yield from _options(f"{program} {name}", command)
    for plugin in ("fake_databricks", "tofu_harness"):
        [entry] = entry_points(group="pytest11", name=plugin)
        for name, member in vars(entry.load()).items():
            if "fixture" in type(member).__name__.lower():
                yield f"{entry.value} has the fixture {name}"


def _options(name: str, command: click.Command) -> Iterator[str]:
    yield f"{name} is a command"
    for parameter in command.params:
        if not isinstance(parameter, click.Option):
            yield f"{name} takes {'many arguments' if parameter.nargs == -1 else 'one argument'}"
            continue
        form = "as a flag" if parameter.is_flag else "with a value"
        for spelling in (*parameter.opts, *parameter.secondary_opts):
            yield f"{name} takes {spelling} {form}"
            if parameter.multiple:
                yield f"{name} takes {spelling} more than once"
            if isinstance(parameter.default, str | int | float) and not parameter.is_flag:
                yield f"{name} defaults {spelling} to {parameter.default!r}"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"{name} takes {spelling} {choice}"


def environment_facts() -> Iterator[str]:
    for package in (fake_databricks, tofu_harness):
        for path in Path(package.__path__[0]).rglob("*.py"):
            for name in _OWN_VARIABLE.findall(path.read_text(encoding="utf-8")):
                yield f"{name} is a setting"
    for credentials in ({}, {"oauth_clients": {"client": "secret"}}):
        with FakeDatabricks(credentials) as fake:
            yield from (f"FakeDatabricks.env has {name}" for name in fake.env)
    printed = _run("tofu_harness", "exec", "--provider", "builtin", "--", sys.executable, "-c", _PRINT_ENVIRONMENT)
    for name in printed.split():
        if name.startswith(_EXEC_PREFIXES):
            yield f"tofu-harness exec sets {name}"


def report_facts() -> Iterator[str]:
    versions = [str(FIXTURES / "sites" / version) for version in ("v1", "v2")]
    # The second count is wrong, so that the reports hold a failure too. With --assume, they hold an assumption.
    options = ["--expect", "+12 ~0 -0", "--expect", "+0 ~0 -0", "--build", "--assume", "--provider", "builtin"]
    with tempfile.TemporaryDirectory() as scratch:
        junit = Path(scratch, "report.xml")
        report = _run("tofu_harness", "check", *versions, *options, "--json", "--junit", str(junit))
        for element in ElementTree.parse(junit).iter():
            yield f"check --junit has <{element.tag}>"
            yield from (f"check --junit has <{element.tag} {name}>" for name in element.attrib)
            if element.tag in ("property", "testcase", "testsuite"):
                yield f"check --junit has a <{element.tag}> named {element.get('name')}"
        yield from (f"check --json has {path}" for path in key_paths(json.loads(report)))

        plan = Path(scratch, "plan.json")
        command = ["plan", versions[0], "--provider", "builtin", "--state-dir", f"{scratch}/state", "--out", str(plan)]
        _run("fake_databricks", "exec", "--", sys.executable, "-m", "tofu_harness", *command)
        yield from (f"plan --out has {path}" for path in key_paths(json.loads(plan.read_bytes())))


def key_paths(document: object, parent: str = "") -> Iterator[str]:
    """Yields paths such as `.steps[].name`."""
    if isinstance(document, list):
        for item in document:
            yield from key_paths(item, f"{parent}[]")
    elif isinstance(document, dict):
        for key, value in document.items():
            # The keys of `attributes` are the provider's, and not ours to keep.
            path = f"{parent}.*" if parent.endswith(".attributes") else f"{parent}.{key}"
            yield path
            if not parent.endswith(".*"):
                yield from key_paths(value, path)


def _run(package: str, *arguments: str) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_EXEC_PREFIXES)}
    command = [sys.executable, "-m", package, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False).stdout

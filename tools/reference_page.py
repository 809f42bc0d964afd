"""This module writes `docs/reference.md`, from the docstrings of the public names and the help of both commands."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

import click

import fake_databricks
import fake_databricks.cli
import fake_databricks.pytest_plugin
import tofu_harness
import tofu_harness.cli
import tofu_harness.pytest_plugin
from fake_databricks.control.clock import ControlledClock
from fake_databricks.control.faults import Faults
from fake_databricks.control.journal import Journal
from fake_databricks.control.script_format import Parameters
from fake_databricks.control.scripts import Scripts
from fake_databricks.services.notifications import Email, Notifications, Webhook
from tofu_harness.contract.model import Build, Contract, ContractColumn, Expose
from tofu_harness.driver.target import Target
from tofu_harness.provider.choice import Provider
from tofu_harness.shell.runner import Finished, Running
from tofu_harness.tofu.differences import Difference
from tofu_harness.tofu.state import Resource
from tofu_harness.tofu.state_file import StateFile
from tofu_harness.tofu.toolchain import Tool

TARGET = Path(__file__).parents[1] / "docs/reference.md"
PACKAGES = (fake_databricks, tofu_harness)
PLUGINS = (fake_databricks.pytest_plugin, tofu_harness.pytest_plugin)
COMMANDS = {"fake-databricks": fake_databricks.cli.main, "tofu-harness": tofu_harness.cli.main}
HELP_WIDTH = 110

# The classes that users get from a public name, and do not import. Each comes with the place where they get it.
HANDED_OUT: dict[type, str] = {
    ControlledClock: "`fake.clock`",
    Scripts: "`fake.scripts`",
    Parameters: "the argument of a function that is a script",
    Faults: "`fake.faults`",
    Journal: "`fake.journal`",
    Notifications: "`fake.notifications`",
    Email: "`fake.notifications.emails`",
    Webhook: "`fake.notifications.webhooks`",
    Difference: "`Change.attributes`",
    Resource: "`Tofu.state()`",
    StateFile: "`Tofu.state_file`",
    Target: "`Tofu.target`",
    Tool: "`Tofu.tool`",
    Provider: "`Tofu.provider`",
    Running: "`Cli.start()`",
    Finished: "`Cli.run()`",
    Contract: "`load_contract()`",
    Expose: "a contract's `exposes`",
    ContractColumn: "an expose's `columns`",
    Build: "a contract's `builds`",
}
# The other members of these classes are there for the packages' own use.
MEMBERS_FOR_USERS: dict[type, tuple[str, ...]] = {
    fake_databricks.Account: (
        "id",
        "url",
        "workspaces",
        "workspace",
        "existing_workspace",
        "findings",
        "inventory",
        "is_working",
        "drop_securables",
    ),
    fake_databricks.Workspace: (
        "account",
        "id",
        "name",
        "settings",
        "url",
        "reset",
        "add_existing",
        "holds",
        "inventory",
        "is_working",
        "drop_securables",
        "stop_work",
    ),
    ControlledClock: ("advance", "mode", "now", "timestamp"),
    Scripts: ("add",),
    Faults: ("add", "unfired"),
    Notifications: ("emails", "webhooks", "to_json"),
    Provider: ("kind", "version", "package", "binary"),
}
# Nor are the members of these names, in any class.
INNER_MEMBERS = (
    *("notes", "places", "signed_in_with", "refused_by", "about"),
    *("assuming", "existing_principals", "types_of", "may_be_azure", "privileges", "masker", "past_queries"),
)

_INTRODUCTION = """\
# Reference

`python tools/reference_page.py` writes this page from the code, and a test fails while it is stale. For examples, start
with [the workspace](workspace.md) or [the harness](harness.md).

It has the [commands](#commands), the [pytest fixtures](#pytest-fixtures), the names that you import
[from `fake_databricks`](#from-fake_databricks) and [from `tofu_harness`](#from-tofu_harness), and the
[objects that those hand out](#objects-that-you-are-handed). In a signature, `Json` is a dict of JSON values."""


class Member(NamedTuple):
    """A member is one attribute, property or method of a class."""

    name: str
    declaration: str
    description: str

    def __str__(self) -> str:
        return f"- `{self.declaration}`" + (f"<br>{self.description}" if self.description else "")


def _definition(subject: type | FunctionType) -> ast.stmt:
    """The source is read, and not the objects, because only the source has the docstrings of attributes."""
    return ast.parse(textwrap.dedent(inspect.getsource(subject))).body[0]


def _one_line(docstring: str | None) -> str:
    return " ".join((docstring or "").split())


def _annotation(node: ast.expr) -> str:
    return ast.unparse(node).strip("'")


def _signature(name: str, function: ast.FunctionDef) -> str:
    arguments = ast.unparse(function.args).replace("=", " = ")
    for receiver in ("self", "cls"):
        if arguments.partition(",")[0] == receiver:
            arguments = arguments.removeprefix(receiver).removeprefix(", ")
    if function.returns is None or function.name == "__init__":
        return f"{name}({arguments})"
    return f"{name}({arguments}) -> {_annotation(function.returns)}"


def _decorators(function: ast.FunctionDef) -> list[str]:
    return [ast.unparse(decorator) for decorator in function.decorator_list]


def _method(function: ast.FunctionDef) -> Member:
    description = _one_line(ast.get_docstring(function))
    is_property = any(decorator.endswith("property") for decorator in _decorators(function))
    if is_property and function.returns:
        return Member(function.name, f"{function.name}: {_annotation(function.returns)}", description)
    return Member(function.name, _signature(function.name, function), description)


def _attributes(statements: list[ast.stmt], prefix: str) -> Iterator[Member]:
    """Finds the assignments to names that start with `prefix`. A string right after one is its docstring."""
    for statement, following in pairwise([*statements, ast.Pass()]):
        match statement:
            case ast.AnnAssign(target=target, annotation=annotation):
                type_text = f": {_annotation(annotation)}"
            case ast.Assign(targets=[ast.Name() | ast.Attribute() as target]):
                type_text = ""
            case _:
                continue
        target_text = ast.unparse(target)
        name = target_text.removeprefix(prefix)
        if target_text.startswith(prefix) and name.isidentifier():
            yield Member(name, name + type_text, _attribute_docstring(following))


def _attribute_docstring(statement: ast.stmt) -> str:
    match statement:
        case ast.Expr(value=ast.Constant(value=str(text))):
            return _one_line(text)
    return ""


def _class_definition(cls: type) -> ast.ClassDef:
    definition = _definition(cls)
    assert isinstance(definition, ast.ClassDef)
    return definition


def _methods_of(cls: type) -> list[ast.FunctionDef]:
    return [statement for statement in _class_definition(cls).body if isinstance(statement, ast.FunctionDef)]


def _declared_members(cls: type) -> Iterator[Member]:
    yield from _attributes(_class_definition(cls).body, prefix="")
    for method in _methods_of(cls):
        for node in ast.walk(method):
            if isinstance(node, ast.FunctionDef | ast.With):
                yield from _attributes(node.body, prefix="self.")
    for method in _methods_of(cls):
        yield _method(method)


def _is_ours(cls: type) -> bool:
    return sys.modules[cls.__module__.partition(".")[0]] in PACKAGES


def _public_members(cls: type) -> list[Member]:
    by_name: dict[str, Member] = {}
    for owner in filter(_is_ours, cls.__mro__):
        for member in _declared_members(owner):
            by_name.setdefault(member.name, member)
    if cls in MEMBERS_FOR_USERS:
        return [by_name[name] for name in MEMBERS_FOR_USERS[cls]]
    return [member for name, member in by_name.items() if not name.startswith("_") and name not in INNER_MEMBERS]


def _class_section(cls: type) -> Iterator[str]:
    yield f"### {cls.__name__}"
    if cls in HANDED_OUT:
        yield f"You get it from {HANDED_OUT[cls]}."
    else:
        for method in _methods_of(cls):
            if method.name == "__init__":
                yield f"`{_signature(cls.__name__, method)}`"
                yield ast.get_docstring(method) or ""
    yield ast.get_docstring(_class_definition(cls)) or ""
    if issubclass(cls, Exception):
        yield f"It is a subclass of `{cls.__bases__[0].__name__}`."
    yield "\n".join(map(str, _public_members(cls)))


def _function_section(function: FunctionType) -> Iterator[str]:
    definition = _definition(function)
    assert isinstance(definition, ast.FunctionDef)
    yield f"### {function.__name__}"
    yield f"`{_signature(function.__name__, definition)}`"
    yield ast.get_docstring(definition) or ""


def _fixtures() -> Iterator[Member]:
    for plugin in PLUGINS:
        for statement in ast.parse(inspect.getsource(plugin)).body:
            if isinstance(statement, ast.FunctionDef) and "pytest.fixture" in _decorators(statement):
                yield Member(statement.name, statement.name, _one_line(ast.get_docstring(statement)))


def _command_sections(name: str, command: click.Command, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=HELP_WIDTH, max_content_width=HELP_WIDTH)
    yield f"### {context.command_path}"
    yield f"```text\n{context.get_help()}\n```"
    if isinstance(command, click.Group):
        for subcommand_name, subcommand in sorted(command.commands.items()):
            yield from _command_sections(subcommand_name, subcommand, context)


def _paragraphs() -> Iterator[str]:
    yield _INTRODUCTION
    yield "## Commands"
    for name, command in COMMANDS.items():
        yield from _command_sections(name, command)
    yield "## pytest fixtures"
    yield "\n".join(map(str, _fixtures()))
    for package in PACKAGES:
        yield f"## From {package.__name__}"
        for name in package.__all__:
            exported = getattr(package, name)
            if isinstance(exported, type):
                yield from _class_section(exported)
            else:
                yield from _function_section(exported)
    yield "## Objects that you are handed"
    yield "You do not import these classes or make them yourself. Their members are public, but their names may change."
    for cls in HANDED_OUT:
        yield from _class_section(cls)


def render() -> str:
    return "\n\n".join(paragraph for paragraph in _paragraphs() if paragraph) + "\n"


if __name__ == "__main__":
    TARGET.write_text(render(), encoding="utf-8")

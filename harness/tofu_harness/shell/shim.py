"""This module is the `tofu` that `exec` puts on PATH. It wires the provider for the folder, then runs the real tofu."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from fake_databricks.host.commands import exit_codes, run_command
from tofu_harness.module.requirements import modules_in_place, requirements_in_place
from tofu_harness.provider.choice import BUILTIN, Provider, choose_provider
from tofu_harness.provider.wiring.in_place import program_to_relay, relayed, wired
from tofu_harness.provider.wiring.selection import provider_to_serve
from tofu_harness.tofu.toolchain import find_tofu

_SUBCOMMANDS_WITH_PROVIDERS = ("init", "validate", "plan", "apply", "destroy", "refresh", "import", "test")
_RELAYED_SUBCOMMANDS = ("validate", "plan", "show", "apply", "destroy", "refresh", "import", "test")
"""`init` still installs the provider, for the other subcommands and for a tofu that is run by its full path."""


@click.command(
    add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
@click.argument("tofu")
@click.argument("provider_setting")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def main(tofu: str, provider_setting: str, arguments: tuple[str, ...]) -> None:
    with exit_codes():
        folder = _module_folder(arguments)
        subcommand = _subcommand(arguments)
        environment = dict(os.environ)
        if provider_setting == "auto" and subcommand in _SUBCOMMANDS_WITH_PROVIDERS:
            provider = _provider_for_module(folder, tofu)
            if provider != BUILTIN:
                environment.pop("TF_REATTACH_PROVIDERS", None)  # It leads to the built-in provider.
        else:
            provider = choose_provider(provider_setting, None)
        if subcommand in _RELAYED_SUBCOMMANDS and (program := program_to_relay(provider, folder, environment)):
            wiring = relayed(program, folder, arguments, environment)
        else:
            wiring = wired(provider, folder, environment, init=subcommand == "init")
        with wiring as additions:
            sys.exit(run_command([tofu, *arguments], environment | additions))


def _provider_for_module(folder: Path, tofu: str) -> Provider:
    modules = modules_in_place(folder)
    choice = provider_to_serve(modules, requirements_in_place(modules), "auto", find_tofu(tofu))
    if choice.notice:
        click.echo(f"Warning: {choice.notice}", err=True)
    return choice.provider


def _module_folder(arguments: Sequence[str]) -> Path:
    for argument in arguments:
        if argument.startswith("-chdir="):
            return Path(argument.removeprefix("-chdir=")).absolute()
    return Path.cwd()


def _subcommand(arguments: Sequence[str]) -> str | None:
    for argument in arguments:
        if not argument.startswith("-"):
            return argument
    return None


if __name__ == "__main__":
    main()

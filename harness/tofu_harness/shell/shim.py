"""This module is the `tofu` that `exec` puts on PATH. It wires the provider for the folder, then runs the real tofu."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from fake_databricks.host.commands import exit_codes, run_command
from tofu_harness.provider.choice import choose_provider
from tofu_harness.provider.wiring.in_place import wired


@click.command(
    add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
@click.argument("tofu")
@click.argument("provider_setting")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def main(tofu: str, provider_setting: str, arguments: tuple[str, ...]) -> None:
    with exit_codes():
        provider = choose_provider(provider_setting, None)
        is_init = _subcommand(arguments) == "init"
        with wired(provider, _module_folder(arguments), os.environ, init=is_init) as wiring:
            sys.exit(run_command([tofu, *arguments], os.environ | wiring))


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

"""This module declares the options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from tofu_harness.driver.tofu import DEFAULT_PARALLELISM

Command = TypeVar("Command", bound=Callable[..., Any])


def tool_options(command: Command) -> Command:
    provider_help = "auto (the default), official, builtin, or the official provider's program. [TOFU_HARNESS_PROVIDER]"
    command = click.option("--provider", metavar="CHOICE", help=provider_help)(command)
    return click.option("--tofu", metavar="PATH", help="The tofu or terraform to run. [TOFU_HARNESS_TOFU]")(command)


def _read_pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    variables = {}
    for text in given:
        name, equals_sign, value = text.partition("=")
        if not name or not equals_sign:
            raise click.BadParameter("write it as NAME=VALUE")
        variables[name] = value
    return variables


def module_options(command: Command) -> Command:
    for option in (
        click.option(
            "--parallelism",
            type=click.IntRange(min=1),
            default=DEFAULT_PARALLELISM,
            show_default=True,
            metavar="N",
            help="How many resources tofu works on at once.",
        ),
        click.option("--allow-provisioners", is_flag=True, help="Let the module run provisioners."),
        click.option(
            "--allow-provider",
            "allow_providers",
            multiple=True,
            metavar="SOURCE",
            help="Let the module use a provider that could touch something real.",
        ),
        click.option(
            "--var-file",
            "var_files",
            multiple=True,
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="A file of variables.",
        ),
        click.option(
            "--var", "variables", multiple=True, callback=_read_pairs, metavar="NAME=VALUE", help="A variable."
        ),
    ):
        command = option(command)
    return command

"""The `tofu` that `exec` puts on PATH. It runs the real one, with a provider that knows which folder it runs in."""

import os
import shlex
import sys
from pathlib import Path

import click

from fake_databricks.host.commands import exit_codes, run_command
from tofu_harness.provider.choice import choose
from tofu_harness.provider.wiring.in_place import wired
from tofu_harness.tofu.toolchain import Tool


def install(folder: Path, tool: Tool, provider_setting: str) -> None:
    command = shlex.join([sys.executable, "-P", "-m", __name__, str(tool.path), provider_setting])
    for name in {"tofu", tool.path.name}:
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)


@click.command(
    add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
@click.argument("tofu")
@click.argument("provider_setting")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def main(tofu: str, provider_setting: str, arguments: tuple[str, ...]) -> None:
    folder = next((each.removeprefix("-chdir=") for each in arguments if each.startswith("-chdir=")), ".")
    init = next((each for each in arguments if not each.startswith("-")), None) == "init"
    with exit_codes(), wired(choose(provider_setting, None), Path(folder).absolute(), os.environ, init=init) as extra:
        sys.exit(run_command([tofu, *arguments], os.environ | extra))


if __name__ == "__main__":
    main()

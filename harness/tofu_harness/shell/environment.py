"""This module makes the environment in which a user's command finds tofu, and tofu finds the provider."""

import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fake_databricks import FakeDatabricks
from tofu_harness.provider.choice import BUILTIN, Provider
from tofu_harness.provider.wiring.in_place import wired
from tofu_harness.tofu.toolchain import Tool

_SHIM_MODULE = "tofu_harness.shell.shim"
"""It is named and not imported, since Python warns when it runs a module that its package has imported."""


@contextmanager
def tofu_on_path(
    fake: FakeDatabricks, tool: Tool, provider: Provider, folder: Path, path: str, *, is_auto: bool
) -> Iterator[dict[str, str]]:
    """Yields the variables to add to a command's environment. Their PATH is `path`, with our `tofu` in front.

    That `tofu` is a shim, which wires the provider for whichever folder it runs in. A command may also run the real
    tofu by its full path, so the variables wire the provider for `folder` too. `is_auto` says that the user left the
    choice to us, so that a module may still turn the built-in provider into the official one.
    """
    setting = "auto" if is_auto and provider == BUILTIN else str(provider.binary or provider.kind)
    with (
        tempfile.TemporaryDirectory(prefix="tofu-harness-") as shim_folder,
        wired(provider, folder, fake.env, init=True) as wiring,
    ):
        _install_shim(Path(shim_folder), tool, setting)
        yield wiring | {
            "PATH": os.pathsep.join([shim_folder, path]),
            "CHECKPOINT_DISABLE": "1",
            "TF_VAR_warehouse_id": fake.warehouse_id,
            "TOFU_HARNESS_TOFU": str(tool.path),
            "TOFU_HARNESS_PROVIDER": setting,
        }


def _install_shim(folder: Path, tool: Tool, provider_setting: str) -> None:
    """Writes a script that runs the shim into `folder`, both as `tofu` and under the real program's name."""
    command = shlex.join([sys.executable, "-P", "-m", _SHIM_MODULE, str(tool.path), provider_setting])
    for name in {"tofu", tool.path.name}:
        script = folder / name
        script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o755)

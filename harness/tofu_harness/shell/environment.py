"""This module makes the environment in which a user's command finds tofu, and tofu finds the provider."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fake_databricks import FakeDatabricks
from tofu_harness.provider.choice import Provider
from tofu_harness.provider.wiring.in_place import wired
from tofu_harness.shell import shim
from tofu_harness.tofu.toolchain import Tool


@contextmanager
def tofu_on_path(
    fake: FakeDatabricks, tool: Tool, provider: Provider, folder: Path, path: str
) -> Iterator[dict[str, str]]:
    """Yields the variables to add to a command's environment. Their PATH is `path`, with our `tofu` in front.

    That `tofu` is a shim, which wires the provider for whichever folder it runs in. A command may also run the real
    tofu by its full path, so the variables wire the provider for `folder` too.
    """
    setting = str(provider.binary or provider.kind)
    with (
        tempfile.TemporaryDirectory(prefix="tofu-harness-") as shim_folder,
        wired(provider, folder, fake.env, init=True) as wiring,
    ):
        shim.install(Path(shim_folder), tool, setting)
        yield wiring | {
            "PATH": os.pathsep.join([shim_folder, path]),
            "CHECKPOINT_DISABLE": "1",
            "TF_VAR_warehouse_id": fake.warehouse_id,
            "TOFU_HARNESS_TOFU": str(tool.path),
            "TOFU_HARNESS_PROVIDER": setting,
        }

"""The environment in which somebody else's command finds tofu, and tofu finds the provider."""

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
    """The shim wires each tofu for its own folder. The wiring for `folder` serves one that is run by its full path."""
    setting = str(provider.binary or provider.kind)
    with (
        tempfile.TemporaryDirectory(prefix="tofu-harness-") as shims,
        wired(provider, folder, fake.env, init=True) as wiring,
    ):
        shim.install(Path(shims), tool, setting)
        yield wiring | {
            "PATH": os.pathsep.join([shims, path]),
            "CHECKPOINT_DISABLE": "1",
            "TF_VAR_warehouse_id": fake.warehouse_id,
            "TOFU_HARNESS_TOFU": str(tool.path),
            "TOFU_HARNESS_PROVIDER": setting,
        }

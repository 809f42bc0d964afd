"""This module takes the steps of a check as a user would script them with tofu alone."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fake_databricks import FakeDatabricks
from fake_databricks.core.json_objects import Json
from tofu_harness import Plan
from tofu_harness.provider.packages import Package
from tofu_harness.tofu.process import QUIET
from tofu_harness.tofu.toolchain import find_tofu

_TIMEOUT_SECONDS = 600


def plain_check(versions: Sequence[Path], provider: Package | None) -> list[Json]:
    """Return each version's plan. The fake is in this process, so its start costs next to nothing."""
    with FakeDatabricks() as fake, tempfile.TemporaryDirectory() as scratch:
        module = Path(scratch, "module")
        mirror = Path(scratch, "mirror")
        mirror.mkdir()
        if provider:
            provider.link_into(mirror)
        environment = fake.env | QUIET | {"HOME": scratch, "TF_CLI_CONFIG_FILE": os.devnull}
        environment["TF_VAR_warehouse_id"] = fake.warehouse_id

        def tofu(*arguments: str) -> bytes:
            command = [str(find_tofu().path), *arguments]
            return subprocess.check_output(command, cwd=module, env=environment, timeout=_TIMEOUT_SECONDS)

        plans = []
        for index, version in enumerate(versions):
            shutil.copytree(version, module, dirs_exist_ok=True)
            if index == 0:
                tofu("init", f"-plugin-dir={mirror}")
            tofu("plan", "-out=saved")
            plan = Plan.from_json(json.loads(tofu("show", "-json", "saved")))
            plans.append(plan.to_json())
            tofu("apply", "saved")
            tofu("plan", "-detailed-exitcode")
        tofu("destroy", "-auto-approve")
        return plans

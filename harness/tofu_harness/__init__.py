"""This package drives real OpenTofu, or Terraform, against a fake Databricks workspace."""

import tofu_harness.starting  # noqa: F401  (It must come before the slow imports.)
from fake_databricks.core.old_paths import keep_importable as _keep_importable
from tofu_harness.assume.listing import Assumption
from tofu_harness.contract.reader import load_contract
from tofu_harness.driver.tofu import Tofu
from tofu_harness.errors import CheckFailed, TofuError
from tofu_harness.runs.outcome import Outcome
from tofu_harness.shell.runner import Cli
from tofu_harness.tofu.plan import Change, Plan

__all__ = ["Assumption", "Change", "CheckFailed", "Cli", "Outcome", "Plan", "Tofu", "TofuError", "load_contract"]


_keep_importable(
    {
        "tofu_harness.build.outcome": "tofu_harness.runs.outcome",
        "tofu_harness.command_line": "tofu_harness.shell.runner",
        "tofu_harness.tofu.driver": "tofu_harness.driver.tofu",
        "tofu_harness.tofu.target": "tofu_harness.driver.target",
    }
)

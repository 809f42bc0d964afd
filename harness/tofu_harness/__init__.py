"""Drives real OpenTofu, or Terraform, against a fake Databricks workspace."""

from tofu_harness.build.outcome import Outcome
from tofu_harness.command_line import Cli
from tofu_harness.contract.reader import load_contract
from tofu_harness.errors import CheckFailed, TofuError
from tofu_harness.tofu.driver import Tofu
from tofu_harness.tofu.plan import Change, Plan

__all__ = ["Change", "CheckFailed", "Cli", "Outcome", "Plan", "Tofu", "TofuError", "load_contract"]

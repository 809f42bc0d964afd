"""This module writes the arguments of the tofu commands that take a deployment through its life."""

from collections.abc import Sequence
from pathlib import Path

from tofu_harness.tofu import capabilities
from tofu_harness.tofu.toolchain import Tool


def plan(file: Path, variable_flags: Sequence[str], parallelism: int, *, destroy: bool = False) -> list[str]:
    flags = [f"-parallelism={parallelism}", f"-destroy={destroy}", f"-out={file}", *variable_flags]
    return ["plan", "-json", "-detailed-exitcode", *flags]


def show(file: Path, variable_flags: Sequence[str]) -> list[str]:
    return ["show", "-json", *variable_flags, str(file)]


def apply(file: Path, variable_flags: Sequence[str], parallelism: int, tool: Tool) -> list[str]:
    flags = [f"-parallelism={parallelism}"]
    if capabilities.takes_variables_to_apply(tool):
        # Without them, tofu would hold the plan to the module's own terraform.tfvars.
        flags += variable_flags
    return ["apply", "-json", *flags, str(file)]


def destroy(variable_flags: Sequence[str], parallelism: int, *, refresh: bool) -> list[str]:
    return ["destroy", "-json", "-auto-approve", f"-parallelism={parallelism}", *variable_flags, f"-refresh={refresh}"]

"""This module says what the tool in use can do, where OpenTofu and Terraform or their versions differ."""

import re

from tofu_harness.tofu.toolchain import Tool


def reads_tofu_files(tool: Tool) -> bool:
    return tool.product == "OpenTofu" and _release(tool) >= (1, 8)


def takes_variables_to_load(tool: Tool) -> bool:
    """Whether a variable can decide a child module's source, so that `get`, `init` and `show` take variables."""
    first_release = (1, 8) if tool.product == "OpenTofu" else (1, 15)
    return _release(tool) >= first_release


def takes_variables_to_apply(tool: Tool) -> bool:
    """Whether applying a saved plan reads the variables again. Earlier releases refuse to be given any."""
    first_release = (1, 11) if tool.product == "OpenTofu" else (1, 10)
    return _release(tool) >= first_release


def _release(tool: Tool) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"[0-9]+", tool.version)[:2])

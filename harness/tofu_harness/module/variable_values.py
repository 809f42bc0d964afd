"""This module reads the values that variables files give, as far as they are written out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fake_databricks.core.errors import SetupError
from tofu_harness.module import hcl
from tofu_harness.module.expressions import NotConstant, constant

_AUTOMATIC_FILES = ("terraform.tfvars", "terraform.tfvars.json", "*.auto.tfvars", "*.auto.tfvars.json")


class Computed:
    """This stands for a value that only tofu can work out."""


def automatic_files(folder: Path) -> list[Path]:
    """Returns the files that tofu reads without being told to."""
    return [path for pattern in _AUTOMATIC_FILES for path in sorted(folder.glob(pattern))]


def values_in(paths: Iterable[Path]) -> dict[str, Any]:
    """A later file wins. One that cannot be read is left for tofu to complain about."""
    values: dict[str, Any] = {}
    for path in paths:
        try:
            arguments = hcl.parse(path, path).body().arguments
        except (SetupError, OSError, RecursionError):
            continue
        for name, argument in arguments.items():
            try:
                values[name] = constant(argument.value)
            except NotConstant:
                values[name] = Computed()
    return values

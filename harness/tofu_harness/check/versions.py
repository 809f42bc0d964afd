"""The paths that a check is given, read before anything starts so that a wrong call costs nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.driver.source import declared_variables
from tofu_harness.tofu.plan import parse_counts


class Version(NamedTuple):
    path: Path
    expect: str | None
    variables: Mapping[str, str]
    """Those of the given variables that this version declares."""


def read_versions(paths: Sequence[Path], expectations: Sequence[str], variables: Mapping[str, str]) -> list[Version]:
    if len(expectations) not in (0, len(paths)):
        raise SetupError(f"give one --expect for each PATH, or none: here {len(expectations)} for {len(paths)}")
    versions = []
    for index, path in enumerate(paths):
        declared = declared_variables(path)
        expect = parse_counts(expectations[index]) if expectations else None
        versions.append(Version(path, expect, {name: variables[name] for name in variables if name in declared}))
    for name in variables:
        if all(name not in version.variables for version in versions):
            raise SetupError(f"--var {name}: no PATH declares this variable")
    return versions

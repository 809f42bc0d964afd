"""This module passes variables to tofu in private files, since every user of a machine can read a command line."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from fake_databricks.core.errors import SetupError
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.native_syntax import parse_native
from tofu_harness.module.variable_values import values_in

Variables = Mapping[str, object]

_VARIABLE_FLAGS = ("-var", "--var", "-var-file", "--var-file")


class VariableFiles:
    """This writes values into `folder`, which only its owner can read, and gives the flags that name the files."""

    def __init__(self, folder: Path, users_files: Sequence[Path], warehouse_id: str | None) -> None:
        self._folder = folder
        self._users_files = users_files
        self._warehouse_id = warehouse_id
        self._files_by_content: dict[bytes, Path] = {}

    def given_names(self) -> set[str]:
        """Returns the variables that are set whatever a command's values are."""
        return {*values_in(self._users_files), *(["warehouse_id"] if self._warehouse_id else [])}

    def for_assumptions(
        self, module: Configuration, written: Path | None, invented: Variables, from_environment: Variables
    ) -> list[Path]:
        """Any file would win over `TF_VAR_*`, which an assumption must not."""
        files = [self._file_with(".tfvars.json", json.dumps(invented).encode())] if invented else []
        if written:
            names = values_in([written]).keys() & from_environment.keys() & module.variables()
            files += [written.absolute(), *self._write(module, {name: from_environment[name] for name in names})]
        return files

    def flags(self, module: Configuration, values: Variables, assumed: Sequence[Path] = ()) -> list[str]:
        """A later file wins: the workspace's warehouse comes first, then `assumed`, the user's files, and `values`."""
        files = []
        if self._warehouse_id and "warehouse_id" in module.variables():
            files += self._write(module, {"warehouse_id": self._warehouse_id})
        files += [*assumed, *self._users_files]
        files += self._write(module, values)
        return [f"-var-file={path}" for path in files]

    def _write(self, module: Configuration, values: Variables) -> list[Path]:
        """Text is read as `-var` reads it: as an expression, unless the variable's type is a primitive one.

        Each value has a file of its own, since tofu may quote the line of a value that it refuses.
        """
        structured = module.structured_variables()
        files = []
        for name, value in values.items():
            if isinstance(value, str) and name in structured:
                files.append(self._file_with(".tfvars", _assignment(name, value)))
            else:
                files.append(self._file_with(".tfvars.json", json.dumps({name: value}).encode()))
        return files

    def _file_with(self, suffix: str, content: bytes) -> Path:
        """The same values get the same file, so equal flags show that nothing has changed."""
        if content not in self._files_by_content:
            path = self._folder / f"variables-{len(self._files_by_content)}{suffix}"
            path.write_bytes(content)
            self._files_by_content[content] = path
        return self._files_by_content[content]


def flags_among(arguments: Sequence[str]) -> list[str]:
    """Returns the `-var` and `-var-file` flags of a tofu command line, with their values."""
    flags = []
    for previous, argument in itertools.pairwise(["", *arguments]):
        if previous in _VARIABLE_FLAGS or argument.partition("=")[0] in _VARIABLE_FLAGS:
            flags.append(argument)
    return flags


def require_as_planned(given: Variables, given_to_the_plan: Variables, in_the_plan: Variables) -> None:
    """A saved plan has its values already, so another value would be dropped."""
    for name, value in given.items():
        if not any(name in values and values[name] == value for values in (given_to_the_plan, in_the_plan)):
            raise SetupError(
                f"the plan was not made with this value of the variable '{name}', so its apply cannot use it: "
                "give the variables to plan(), or call apply() without a plan"
            )


def _assignment(name: str, expression: str) -> bytes:
    """The parentheses let the expression span lines. The text may be a secret, so no message shows it."""
    content = os.fsencode(f"{name} = ({expression}\n)\n")
    try:
        is_one_expression = parse_native(content, Path(name)).names() == [name]
    except SetupError:
        is_one_expression = False
    if not is_one_expression:
        raise SetupError(
            f"the value of the variable '{name}' is not an HCL expression, which its type needs: "
            'write it like ["a", "b"] or { key = "value" }'
        )
    return content

"""This module picks the values that `init` was given, and may write into a file that will be committed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.assume.secrecy import holds_a_secret, may_be_secret
from tofu_harness.module import hcl
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.expressions import NotConstant, constant
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.native_syntax import parse_expression
from tofu_harness.module.variable_values import Computed, values_in


class Kept(NamedTuple):
    """These are the given values that are no secrets, in two forms."""

    as_hcl: dict[str, str]
    for_tofu: dict[str, str]
    """These are as `--var` takes them."""
    secret_names: list[str]


def values_to_keep(module: Configuration, variables: Mapping[str, str], var_files: Sequence[Path]) -> Kept:
    """A secret's value is dropped, and the variable is then assumed like any other."""
    for path in var_files:
        hcl.parse(path, path)  # This raises if the file is broken.
    structured = module.structured_variables()
    values = values_in(var_files)
    values |= {name: _constant(text) if name in structured else text for name, text in variables.items()}
    kept = Kept({}, {}, [])
    for variable in module.bodies("variable", 1):
        name = variable.labels[0]
        if name in values and (may_be_secret(variable) or holds_a_secret(values[name])):
            kept.secret_names.append(name)
        elif isinstance(values.get(name), Computed):
            raise SetupError(f'the value of the variable \'{name}\' must be written out, like ["a", "b"]')
        elif values.get(name) is not None:
            value = values[name]
            kept.as_hcl[name] = to_hcl(value)
            kept.for_tofu[name] = value if isinstance(value, str) and name not in structured else to_hcl(value)
    return kept


def _constant(text: str) -> Any:
    expression = parse_expression(f"({text}\n)")
    try:
        return constant(expression) if expression else Computed()
    except NotConstant:
        return Computed()

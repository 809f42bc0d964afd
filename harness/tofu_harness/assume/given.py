"""This module picks the values that `init` was given, and may write into a file that will be committed."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fake_databricks.core import masking
from fake_databricks.core.errors import SetupError
from tofu_harness.assume.variables import may_be_secret, names_a_secret
from tofu_harness.module import hcl
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.expressions import NotConstant, constant
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.native_syntax import parse_expression
from tofu_harness.module.variable_values import Computed, values_in

_SECRET_IN_A_TEXT = re.compile(r"://[^/\s:@]*:[^/\s@]+@|PRIVATE KEY-----|\b(?i:password|pwd|accountkey|sig)=")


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
        if name in values and (may_be_secret(variable) or _holds_a_secret(values[name])):
            kept.secret_names.append(name)
        elif isinstance(values.get(name), Computed):
            raise SetupError(f'the value of the variable \'{name}\' must be written out, like ["a", "b"]')
        elif values.get(name) is not None:
            value = values[name]
            kept.as_hcl[name] = to_hcl(value)
            kept.for_tofu[name] = value if isinstance(value, str) and name not in structured else to_hcl(value)
    return kept


def _holds_a_secret(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(names_a_secret, map(str, value))) or any(map(_holds_a_secret, value.values()))
    if isinstance(value, list):
        return any(map(_holds_a_secret, value))
    if not isinstance(value, str):
        return False
    return bool(_SECRET_IN_A_TEXT.search(value)) or masking.MASK in masking.clean(value, {})


def _constant(text: str) -> Any:
    expression = parse_expression(f"({text}\n)")
    try:
        return constant(expression) if expression else Computed()
    except NotConstant:
        return Computed()

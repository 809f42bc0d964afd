"""This module tells which values may be secrets. Those are neither listed nor written down."""

from fake_databricks.core.masking import Masker
from fake_databricks.core.secrecy import fields
from tofu_harness.module.expressions import Body, Literal


def may_be_secret(variable: Body) -> bool:
    return variable.value("sensitive") == Literal(True) or fields.may_be_secret(variable.labels[0])


def holds_a_secret(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(fields.may_be_secret, map(str, value))) or any(map(holds_a_secret, value.values()))
    if isinstance(value, list) and any(map(holds_a_secret, value)):
        return True
    return Masker().mask(value) != value

"""This module tells which values may be secrets. Those are neither listed nor written down."""

import re

from fake_databricks.core import masking
from tofu_harness.invent.values import snake_case
from tofu_harness.module.expressions import Body, Literal

_SECRET = re.compile(
    r"(?:^|_)(?:secret|password|passwd|token|credential|pat|key|connection_string)s?(?:_(?!name|id|arn|scope|alias|vault)|$)"
)
_SECRET_IN_A_TEXT = re.compile(r"://[^/\s:@]*:[^/\s@]+@|PRIVATE KEY-----|\b(?i:password|pwd|accountkey|sig)=")


def may_be_secret(variable: Body) -> bool:
    return variable.value("sensitive") == Literal(True) or names_a_secret(variable.labels[0])


def names_a_secret(name: str) -> bool:
    return bool(_SECRET.search(snake_case(name)))


def holds_a_secret(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(names_a_secret, map(str, value))) or any(map(holds_a_secret, value.values()))
    if isinstance(value, list):
        return any(map(holds_a_secret, value))
    if not isinstance(value, str):
        return False
    return bool(_SECRET_IN_A_TEXT.search(value)) or masking.MASK in masking.clean(value, {})

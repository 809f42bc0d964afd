"""This module applies a policy's rules to a cluster. A rule is about one attribute, such as `autoscale.max_workers`.

Rules about an attribute that a cluster does not hold, such as `dbus_per_hour`, or about a list's items are not judged.
"""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit
from fake_databricks.core.operations import FieldType, table_of
from fake_databricks.core.shapes import conform
from fake_databricks.services.compute.offerings import latest_runtime

_CLUSTER_SHAPE = "compute.ClusterAttributes"
_SIZE_FIELDS = {"num_workers": "integer", "autoscale": "compute.AutoScale"}
_AUTOMATIC_RUNTIME = "auto:"
_AUTOMATIC_MODE = "DATA_SECURITY_MODE_AUTO"
_OLD_MODE_NAMES = {"DATA_SECURITY_MODE_DEDICATED": "SINGLE_USER", "DATA_SECURITY_MODE_STANDARD": "USER_ISOLATION"}
_RIVALS = {
    "num_workers": "autoscale",
    "autoscale": "num_workers",
    "node_type_id": "instance_pool_id",
    "driver_node_type_id": "instance_pool_id",
    "instance_pool_id": "node_type_id",
}
"""A cluster that has chosen the second of two fields gets no default for the first."""


class SettingChange(NamedTuple):
    """This is what a policy changes in one attribute of a cluster."""

    field: str
    previous_value: str
    new_value: str


class _Attribute(NamedTuple):
    name: str
    keys: tuple[str, ...]
    is_decimal: bool
    rule: Json


def with_presets(cluster: Json, rules: Json, *, takes_defaults: bool) -> Json:
    """Fills in the attributes that a cluster leaves out: those that are fixed, and the defaults if it takes them."""
    filled = cluster
    for attribute in _attributes(rules):
        rule = attribute.rule
        if _value_at(cluster, attribute.keys) is not None:
            continue
        if rule.get("type") == "fixed":
            filled = _with_value(filled, attribute, rule.get("value"))
        elif takes_defaults and "defaultValue" in rule and not cluster.get(_RIVALS.get(attribute.keys[0], "")):
            filled = _with_value(filled, attribute, rule["defaultValue"])
    return filled


def violations(cluster: Json, rules: Json) -> dict[str, str]:
    """Says what is wrong with each attribute that breaks its rule."""
    problems = {each.name: _problem(_value_at(cluster, each.keys), each.rule) for each in _attributes(rules)}
    return {name: problem for name, problem in problems.items() if problem}


def _check_compliance(cluster: Json, rules: Json) -> None:
    if found := violations(cluster, rules):
        reasons = "; ".join(f"Validation failed for {name}, {problem}" for name, problem in found.items())
        raise InvalidParameter(f"Cluster validation error: {reasons}")


def enforced(cluster: Json, rules: Json) -> tuple[Json, list[SettingChange]]:
    """Gives the cluster with its fixed attributes set and its forbidden ones gone. No other breach can be mended."""
    changes = []
    for attribute in _attributes(rules):
        old_value = _value_at(cluster, attribute.keys)
        kind = attribute.rule.get("type")
        if kind in ("fixed", "forbidden") and _problem(old_value, attribute.rule):
            cluster = _with_value(cluster, attribute, attribute.rule.get("value") if kind == "fixed" else None)
            changes.append(SettingChange(attribute.name, _text(old_value), _text(_value_at(cluster, attribute.keys))))
    _check_compliance(cluster, rules)
    return cluster, changes


def _attributes(rules: Json) -> Iterator[_Attribute]:
    for name, rule in rules.items():
        if isinstance(rule, dict) and (attribute := _attribute(name, rule)):
            yield attribute


def _attribute(name: str, rule: Json) -> _Attribute | None:
    """Finds the way to a single value of a cluster, if the name is one. A map's key may have dots in it."""
    table = table_of("clusters")
    fields = {**table.fields_of(_CLUSTER_SHAPE), **_SIZE_FIELDS}
    keys: list[str] = []
    field_type: FieldType | None = None
    rest = name
    while rest:
        key, _, rest = rest.partition(".")
        keys.append(key)
        field_type = fields.get(key)
        if isinstance(field_type, dict):
            return _Attribute(name, (*keys, rest), is_decimal=False, rule=rule) if rest not in ("", "*") else None
        if not isinstance(field_type, str):
            return None
        fields = dict(table.fields_of(field_type))
    return None if fields else _Attribute(name, tuple(keys), is_decimal=field_type == "number", rule=rule)


def _value_at(cluster: Json, keys: tuple[str, ...]) -> object:
    value: object = cluster
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with_value(cluster: Json, attribute: _Attribute, value: object) -> Json:
    """A policy may give a number as text, or the other way round. The cluster gets it in its field's own type."""
    if attribute.is_decimal and isinstance(value, float) and math.isfinite(value):
        return _with_keys(cluster, attribute.keys, value)
    text = None if value is None else _text(value)
    if text and attribute.name == "spark_version" and text.startswith(_AUTOMATIC_RUNTIME):
        text = latest_runtime(is_ml=text.endswith("-ml"))
    return conform(_with_keys(cluster, attribute.keys, text), "clusters.create")


def _with_keys(document: Json, keys: tuple[str, ...], value: object) -> Json:
    key, *rest = keys
    if rest:
        value = _with_keys(document.get(key, {}), tuple(rest), value) or None
    return omit(document, key) if value is None else document | {key: value}


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)


def _problem(value: object, rule: Json) -> str | None:
    """Only a fixed rule can be broken by an attribute that is absent."""
    text = _text(value)
    values = rule["values"] if isinstance(rule.get("values"), list) else []
    match rule.get("type"):
        case "fixed" if not _is_one_of(text, [rule.get("value")]):
            return f'the value must be {_text(rule.get("value"))} (is "{text}")'
        case _ if not text:
            return None
        case "forbidden" if value:
            return f'the value cannot be present (is "{text}")'
        case "allowlist" if not _is_one_of(text, values):
            return f'the value must be one of {", ".join(map(_text, values))} (is "{text}")'
        case "blocklist" if text in map(_text, values):
            return f'the value cannot be {text} (is "{text}")'
        case "regex" if not _matches(text, _text(rule.get("pattern"))):
            return f'the value must match the pattern {rule.get("pattern")} (is "{text}")'
        case "range":
            return _range_problem(text, rule)
    return None


def _is_one_of(text: str, allowed: list[object]) -> bool:
    """Which runtime `auto:latest` and its like stand for changes over time, so they allow any.

    Databricks chooses an automatic access mode among those that are allowed.
    """
    allowed_texts = [_text(value) for value in allowed]
    if text == _AUTOMATIC_MODE or any(each.startswith(_AUTOMATIC_RUNTIME) for each in allowed_texts):
        return True
    return _OLD_MODE_NAMES.get(text, text) in [_OLD_MODE_NAMES.get(each, each) for each in allowed_texts]


def _matches(text: str, pattern: str) -> bool:
    """A pattern is written for Java. One that Python cannot read refuses nothing."""
    try:
        return re.fullmatch(pattern, text) is not None
    except (re.error, OverflowError, RecursionError):
        return True


def _range_problem(text: str, rule: Json) -> str | None:
    with suppress(ValueError):
        if "minValue" in rule and float(text) < float(_text(rule["minValue"])):
            return f'the value must be at least {rule["minValue"]} (is "{text}")'
        if "maxValue" in rule and float(text) > float(_text(rule["maxValue"])):
            return f'the value must be at most {rule["maxValue"]} (is "{text}")'
    return None

"""This module turns a contract's labels and governance values into Unity Catalog tags.

A label's name is reduced to the characters that a tag's key may have. Its value stays the contract's own text.
"""

import re

from fake_databricks.core.documents import Field
from fake_databricks.core.limits import MAX_KEY_LENGTH, MAX_TAGS, MAX_VALUE_LENGTH
from tofu_harness.contract.model import Tags

_Label = tuple[str, Field]
"""A label's name, and the field that holds its value."""


def schema_tags(contract: Field, expose: Field) -> Tags:
    return _to_tags(expose, _user_labels(contract, expose) + _governance_labels(contract, expose))


def table_tags(contract: Field, expose: Field) -> Tags:
    product_labels = _product_labels(contract)
    return _to_tags(expose, _user_labels(contract, expose) + _governance_labels(contract, expose) + product_labels)


def column_tags(column: Field) -> Tags:
    return _to_tags(column, [("fluid_sensitivity", column["sensitivity"])])


def _user_labels(contract: Field, expose: Field) -> list[_Label]:
    """An expose's label overrides its contract's label of the same name."""
    labels = dict(contract["labels"].items()) | dict(expose["labels"].items())
    return list(labels.items())


def _governance_labels(contract: Field, expose: Field) -> list[_Label]:
    sovereignty = contract["sovereignty"]
    return [
        ("fluid_classification", expose["policy"]["classification"] or contract["metadata"]["classification"]),
        ("fluid_jurisdiction", sovereignty["jurisdiction"]),
        ("fluid_regulation", _joined_if_list(sovereignty["regulatoryFramework"])),
        ("fluid_residency", sovereignty["dataResidency"]),
    ]


def _product_labels(contract: Field) -> list[_Label]:
    return [
        ("fluid_product_id", contract["id"]),
        ("fluid_product_name", contract["name"]),
        ("fluid_domain", contract["domain"]),
        ("fluid_layer", contract["metadata"]["layer"]),
        ("fluid_owner_team", contract["metadata"]["owner"]["team"]),
    ]


def _joined_if_list(field: Field) -> Field:
    if not isinstance(field.value, list):
        return field
    return Field(", ".join(field.texts()) or None, field.path, field.source)


def _to_tags(tagged_object: Field, labels: list[_Label]) -> Tags:
    """Returns the labels that have a value as tags, sorted by key. What Unity Catalog would refuse is refused here."""
    field_by_key: dict[str, Field] = {}
    for name, field in labels:
        if not field:
            continue
        key = re.sub(r"\W", "_", name.strip().lower())
        length = len(field.text().strip())
        if not key or len(key) > MAX_KEY_LENGTH:
            field.fail(f"a tag's key must have 1 to {MAX_KEY_LENGTH} characters")
        if key in field_by_key:
            field.fail(f"[databricks-tag-collision] it becomes the tag '{key}', as {field_by_key[key].path} does")
        if length > MAX_VALUE_LENGTH:
            field.fail(f"[databricks-tag-value-too-long] {length} characters, where a tag holds {MAX_VALUE_LENGTH}")
        field_by_key[key] = field
    if len(field_by_key) > MAX_TAGS:
        tagged_object.fail(f"[databricks-tags-too-many] {len(field_by_key)} tags, where an object holds {MAX_TAGS}")
    return {key: field_by_key[key].text().strip() for key in sorted(field_by_key)}

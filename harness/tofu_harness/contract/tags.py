"""A contract's labels and governance values as Unity Catalog tags. A value is the contract's own text."""

import re
from collections.abc import Iterator

from fake_databricks.core.documents import Field
from fake_databricks.core.limits import MAX_KEY_LENGTH, MAX_TAGS, MAX_VALUE_LENGTH
from tofu_harness.contract.model import Tags

Source = tuple[str, Field]


def schema_tags(contract: Field, expose: Field) -> Tags:
    return _tags(expose, [*_labels(contract, expose), *_governance(contract, expose)])


def table_tags(contract: Field, expose: Field) -> Tags:
    metadata = contract["metadata"]
    product = {
        "fluid_product_id": contract["id"],
        "fluid_product_name": contract["name"],
        "fluid_domain": contract["domain"],
        "fluid_layer": metadata["layer"],
        "fluid_owner_team": metadata["owner"]["team"],
    }
    return _tags(expose, [*_labels(contract, expose), *_governance(contract, expose), *product.items()])


def column_tags(column: Field) -> Tags:
    return _tags(column, [("fluid_sensitivity", column["sensitivity"])])


def _labels(contract: Field, expose: Field) -> list[Source]:
    """An expose may restate a label of its contract."""
    return list(dict(contract["labels"].items() + expose["labels"].items()).items())


def _governance(contract: Field, expose: Field) -> Iterator[Source]:
    sovereignty = contract["sovereignty"]
    frameworks = sovereignty["regulatoryFramework"]
    if isinstance(frameworks.value, list):
        frameworks = Field(", ".join(frameworks.texts()) or None, frameworks.path, frameworks.source)
    yield "fluid_classification", expose["policy"]["classification"] or contract["metadata"]["classification"]
    yield "fluid_jurisdiction", sovereignty["jurisdiction"]
    yield "fluid_regulation", frameworks
    yield "fluid_residency", sovereignty["dataResidency"]


def _tags(owner: Field, sources: list[Source]) -> Tags:
    origins: dict[str, Field] = {}
    for label, field in sources:
        if not field:
            continue
        key, length = re.sub(r"\W", "_", label.strip().lower()), len(field.text().strip())
        if not 0 < len(key) <= MAX_KEY_LENGTH:
            field.fail(f"a tag's key must have 1 to {MAX_KEY_LENGTH} characters")
        if key in origins:
            field.fail(f"[databricks-tag-collision] it becomes the tag '{key}', as {origins[key].path} does")
        if length > MAX_VALUE_LENGTH:
            field.fail(f"[databricks-tag-value-too-long] {length} characters, where a tag holds {MAX_VALUE_LENGTH}")
        origins[key] = field
    if len(origins) > MAX_TAGS:
        owner.fail(f"[databricks-tags-too-many] {len(origins)} tags, where an object holds {MAX_TAGS}")
    return {key: origins[key].text().strip() for key in sorted(origins)}

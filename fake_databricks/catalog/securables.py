"""The objects of Unity Catalog. Grants and tags hang on them, so they follow a rename and die with a drop."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from fake_databricks.shapes import Json, present

CHILD_KINDS = {"metastore": ("catalog",), "catalog": ("schema",), "schema": ("table", "volume")}


class ColumnType(NamedTuple):
    text: str
    """As the service reads it back: lower case, aliases resolved, no space after a comma."""
    name: str
    spark: str | Json
    storage: str
    """The type that holds it in DuckDB."""
    precision: int = 0
    scale: int = 0


@dataclass
class Column:
    name: str
    type: ColumnType
    nullable: bool = True
    comment: str | None = None
    identity: str | None = None
    """`always` or `default`."""
    tags: dict[str, Json] = field(default_factory=dict)

    def describe(self, position: int, partitions: list[str]) -> Json:
        metadata = present(comment=self.comment or None)
        if self.identity:
            metadata["delta.identity.start"] = metadata["delta.identity.step"] = 1
            metadata["delta.identity.allowExplicitInsert"] = self.identity == "default"
        spark_field = {"name": self.name, "type": self.type.spark, "nullable": self.nullable, "metadata": metadata}
        return present(
            name=self.name,
            position=position,
            type_text=self.type.text,
            type_name=self.type.name,
            type_json=json.dumps(spark_field, separators=(",", ":")),
            type_precision=self.type.precision,
            type_scale=self.type.scale,
            nullable=self.nullable,
            comment=self.comment or None,
            partition_index=partitions.index(self.name) if self.name in partitions else None,
        )


@dataclass(eq=False, repr=False)
class Securable:
    kind: str
    name: str
    id: str
    parent: "Securable | None"
    info: Json
    children: dict[tuple[str, str], "Securable"] = field(default_factory=dict)
    grants: dict[str, set[str]] = field(default_factory=dict)
    tags: dict[str, Json] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    partitions: list[str] = field(default_factory=list)
    view_context: tuple[str, str] = ("", "")
    """The catalog and schema that complete the short names in a view's definition."""

    @property
    def lineage(self) -> list["Securable"]:
        """From the catalog down to this object."""
        return [*self.parent.lineage, self] if self.parent else []

    @property
    def full_name(self) -> str:
        return ".".join(item.name for item in self.lineage)

    @property
    def is_view(self) -> bool:
        return self.info.get("table_type") == "VIEW"

    def of_kind(self, kind: str) -> list["Securable"]:
        return [self.children[key] for key in sorted(self.children) if key[0] == kind]

    def descendants(self) -> Iterator["Securable"]:
        for child in self.children.values():
            yield child
            yield from child.descendants()

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name.lower() == name.lower()), None)

    def describe(self) -> Json:
        names = {f"{ancestor.kind}_name": ancestor.name for ancestor in self.lineage[:-1]}
        columns = [column.describe(position, self.partitions) for position, column in enumerate(self.columns)]
        info = {key: value for key, value in self.info.items() if value not in ("", {})}
        return present(name=self.name, **names, full_name=self.full_name, columns=columns) | info

"""The objects of Unity Catalog. Grants and tags hang on them, so they follow a rename and die with a drop."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.sql.types import ColumnType

SecurableKind = Literal[
    "metastore",
    "catalog",
    "schema",
    "table",
    "volume",
    "function",
    "model",
    "storage_credential",
    "external_location",
    "connection",
]
"""A view is of the kind `table`. These texts seed ids and stand in the inventory, so they must never change."""
IdentityGeneration = Literal["always", "default"]
"""Whether an identity column always generates its value, or only when an insert gives none."""

CHILD_KINDS = {"metastore": ("catalog",), "catalog": ("schema",), "schema": ("table", "function", "model", "volume")}


class Policy(NamedTuple):
    """A column mask or a row filter: a function's full name, and the columns that it is given."""

    function: str
    columns: tuple[str, ...]


class Constraint(NamedTuple):
    """Keys only inform, as on Databricks. A check is enforced, and is kept in the table's properties."""

    name: str
    columns: tuple[str, ...]
    parent: str | None = None
    """The table that a foreign key refers to."""
    parent_columns: tuple[str, ...] = ()

    def describe(self) -> Json:
        own = {"name": self.name, "child_columns": list(self.columns)}
        if not self.parent:
            return {"primary_key_constraint": own}
        return {
            "foreign_key_constraint": own | {"parent_table": self.parent, "parent_columns": list(self.parent_columns)}
        }


class Commit(NamedTuple):
    version: int
    time: int
    user: str
    operation: str


class Definition(NamedTuple):
    """What a view or a function needs beside its text."""

    catalog: str
    schema: str
    """They complete the short names in it."""
    outputs: tuple[str, ...] = ()
    """The names of the query's columns when the view was made, so that a `*` does not grow."""
    returns: ColumnType | None = None


@dataclass
class Column:
    name: str
    type: ColumnType
    nullable: bool = True
    comment: str | None = None
    identity: str | None = None
    """`always` or `default`."""
    tags: dict[str, Json] = field(default_factory=dict)
    mask: Policy | None = None

    def describe(self, position: int, partitions: list[str]) -> Json:
        metadata = without_empty(comment=self.comment or None)
        if self.identity:
            metadata["delta.identity.start"] = metadata["delta.identity.step"] = 1
            metadata["delta.identity.allowExplicitInsert"] = self.identity == "default"
        spark_field = {"name": self.name, "type": self.type.spark, "nullable": self.nullable, "metadata": metadata}
        return without_empty(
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
            mask=self.mask
            and without_empty(function_name=self.mask.function, using_column_names=list(self.mask.columns)),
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
    """For a function, its parameters."""
    bindings: dict[int, str] = field(default_factory=dict)
    partitions: list[str] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    row_filter: Policy | None = None
    history: list[Commit] = field(default_factory=list)
    """The latest versions of a table, the oldest first."""
    definition: Definition = Definition("", "")  # noqa: RUF009

    @property
    def lineage(self) -> list["Securable"]:
        """From the catalog down to this object."""
        return [*self.parent.lineage, self] if self.parent else []

    @property
    def full_name(self) -> str:
        return ".".join(item.name for item in self.lineage)

    @property
    def title(self) -> str:
        return f"{self.kind.replace('_', ' ').title()} '{self.full_name or self.name}'"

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
        own = without_empty(
            **{"input_params": {"parameters": columns}} if self.kind == "function" else {"columns": columns},
            table_constraints=[constraint.describe() for constraint in self.constraints],
            row_filter=self.row_filter
            and {"function_name": self.row_filter.function, "input_column_names": list(self.row_filter.columns)},
        )
        return without_empty(name=self.name, **names, full_name=self.full_name) | own | info

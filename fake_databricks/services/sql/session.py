"""What a statement runs in: the catalog, the rows, the defaults for short names, and temporary views."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Self

from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.types import SCALARS, literal, quoted
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Column, Definition, Securable
from fake_databricks.services.sql.duck.storage import Storage

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

_NOT_FOUND = {
    "table": ("TABLE_OR_VIEW_NOT_FOUND", "The table or view {} cannot be found."),
    "function": ("UNRESOLVED_ROUTINE", "Cannot resolve routine {}."),
    "volume": ("UC_VOLUME_NOT_FOUND", "Volume {} does not exist."),
    "schema": ("SCHEMA_NOT_FOUND", "The schema {} cannot be found."),
}
_DEPTHS = {"catalog": 1, "schema": 2}


class Result(NamedTuple):
    columns: Sequence[Column] = ()
    rows: Sequence[Sequence[object]] = ()


def listing(heading: str, rows: Iterable[Sequence[object]]) -> Result:
    """`heading` has the columns' names, each with `:type` if it is not a string."""
    columns = (word.partition(":") for word in heading.split())
    return Result([Column(name, SCALARS[kind or "string"]) for name, _, kind in columns], list(rows))


def inline(result: Result) -> str:
    """Rows that we hold, as a subquery in DuckDB's SQL."""
    columns, rows = result
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows or [[None] * len(columns)])
    typed = ", ".join(
        f"CAST(col{index} AS {each.type.storage}) AS {quoted(each.name)}" for index, each in enumerate(columns)
    )
    return f"(SELECT {typed} FROM (VALUES {values}) WHERE {bool(rows)})"


class Cancelled(Exception):
    pass


@dataclass
class Control:
    """What all the parts of one statement share, and through which another thread stops it."""

    cancelled: bool = False
    cursor: "Cursor | None" = None
    needs_chance: bool = False

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled


@dataclass
class Session:
    metastore: Metastore
    storage: Storage
    lock: "threading.RLock"
    user: str
    catalog: str
    schema: str = "default"
    temporary: dict[str, Securable] = field(default_factory=dict)
    parameters: Mapping[str, Json] = field(default_factory=dict)
    control: Control = field(default_factory=Control)
    seed: int = 0

    def inside(self, definition: Definition) -> Self:
        return replace(self, catalog=definition.catalog, schema=definition.schema, parameters={})

    @contextmanager
    def working(self, *, transaction: bool = True) -> Iterator["Cursor"]:
        """The workspace answers other calls meanwhile, so the catalog must not be touched in here."""
        with self.storage.cursor(transaction=transaction) as cursor:
            self.control.cursor = cursor
            if self.control.needs_chance:
                cursor.execute(f"SELECT setseed({self.seed * 0.6180339887 % 1})")
            self.lock.release()
            try:
                yield cursor
            finally:
                self.lock.acquire()
                self.control.cursor = None
                self.control.check()

    def qualify(self, name: Sequence[str], kind: str = "table") -> list[str]:
        depth = _DEPTHS.get(kind, 3)
        if len(name) > depth:
            raise SqlError("REQUIRES_SINGLE_PART_NAMESPACE", f"{backticked(*name)} has too many parts for a {kind}.")
        return [part.lower() for part in [*[self.catalog, self.schema][: depth - len(name)], *name]]

    def lookup(self, name: Sequence[str], kind: str = "table") -> Securable | None:
        names = self.qualify(name, kind)
        if kind == "table" and len(name) == 1 and names[-1] in self.temporary:
            return self.temporary[names[-1]]
        found: Securable | None = self.metastore.root
        for key in zip([*["catalog", "schema"][: len(names) - 1], kind], names, strict=True):
            found = found.children.get(key) if found else None
        return found

    def find(self, name: Sequence[str], kind: str = "table") -> Securable:
        if found := self.lookup(name, kind):
            return found
        names = self.qualify(name, kind)
        if kind == "catalog":
            raise SqlError("NO_SUCH_CATALOG_EXCEPTION", f"Catalog '{names[0]}' was not found.")
        if kind == "schema":
            self.find(names[:1], "catalog")
        condition, text = _NOT_FOUND[kind]
        raise SqlError(condition, text.format(backticked(*names)))

    def parent_of(self, name: Sequence[str], kind: str = "table") -> Securable:
        names = self.qualify(name, kind)[:-1]
        return self.find(names, "schema" if len(names) == 2 else "catalog") if names else self.metastore.root

    def owned(self, name: Sequence[str], kind: str = "table") -> Securable:
        """For a statement that changes it."""
        if not (found := self.find(name, kind)).parent:
            raise SqlError("EXPECT_PERMANENT_VIEW_NOT_TEMP", f"{backticked(*name)} is a temporary view.")
        self.metastore.access.require_owner(found)
        return found

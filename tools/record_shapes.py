"""This command pins the shape of each table's records, and of each timer's subject, since stores hold them.

It adds a line for each new table, version and kind of timer, and never changes a line.
"""

import inspect
import tempfile
from pathlib import Path

import msgspec.inspect as types

from fake_databricks.core.clock import SCOPE_SEPARATOR
from fake_databricks.core.declared import declared
from fake_databricks.persistence.header import Header, header_for
from fake_databricks.persistence.opening import open_store
from fake_databricks.persistence.stored_state import StoredState
from fake_databricks.persistence.upgrades import current_version

PINNED_FILE = Path(__file__).parents[1] / "fixtures/stores/record-shapes.txt"


def pinned_shapes() -> dict[str, str]:
    lines = PINNED_FILE.read_text(encoding="utf-8").splitlines()
    return dict(line.split(": ", 1) for line in lines)


def current_shapes() -> dict[str, str]:
    """Return the shape of each table and kind of timer, under a title that has its name and its version."""
    with (
        tempfile.TemporaryDirectory() as folder,
        open_store(Path(folder), header_for(None, execute=False)) as stored,
    ):
        workspace = stored.workspace
        assert isinstance(workspace.state, StoredState)
        for entry in declared().values():
            if entry.inventory_kind:
                workspace.services[entry.name].ids()  # A collection opens its table when it is first used.
        shapes = {_title("header"): f"str -> {_shape(types.type_info(Header))}"}
        for name, table in [each for state in workspace.state.family() for each in state.tables.items()]:
            key, record = types.multi_type_info([table.key_type, table.record_type])
            shapes[_title(name)] = f"{_shape(key)} -> {_shape(record)}"
        for scoped_kind, handler in workspace.clock.timeline.handlers.items():
            _, _, kind = scoped_kind.rpartition(SCOPE_SEPARATOR)
            shapes[f"{_title('timers')}, {kind}"] = f"({', '.join(inspect.signature(handler).parameters)})"
    return shapes


def _title(table_name: str) -> str:
    return f"{table_name} v{current_version(table_name)}"


def _shape(info: types.Type) -> str:
    """Describe a type as its JSON is laid out. The names of classes are left out, since no store holds them."""
    match info:
        case types.DataclassType() | types.TypedDictType():
            return "{" + ", ".join(sorted(f"{field.name}: {_shape(field.type)}" for field in info.fields)) + "}"
        case types.NamedTupleType():
            return "(" + ", ".join(f"{field.name}: {_shape(field.type)}" for field in info.fields) + ")"
        case types.TupleType():
            return "(" + ", ".join(map(_shape, info.item_types)) + ")"
        case types.CollectionType():
            return f"[{_shape(info.item_type)}]"
        case types.DictType():
            return f"map[{_shape(info.key_type)}, {_shape(info.value_type)}]"
        case types.UnionType():
            return "|".join(sorted(map(_shape, info.types)))
        case types.LiteralType():
            return "|".join(sorted(map(repr, info.values)))
    return type(info).__name__.removesuffix("Type").lower()


if __name__ == "__main__":
    all_shapes = current_shapes() | pinned_shapes()
    text = "".join(f"{title}: {shape}\n" for title, shape in sorted(all_shapes.items()))
    PINNED_FILE.write_text(text, encoding="utf-8")

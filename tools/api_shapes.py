"""Writes `fake_databricks/core/shapes.json`: the field names and types of each request, read off `databricks-sdk`."""

import dataclasses
import enum
import json
import sys
import types
import typing
from pathlib import Path
from typing import Any

from databricks.sdk import WorkspaceClient

import fake_databricks.core.shapes
from fake_databricks.api.routes import SERVICES

TARGET = Path(fake_databricks.core.shapes.__file__).with_suffix(".json")
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


def _type_of(hint: Any, shapes: dict[str, Any]) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return _type_of(arguments[0], shapes)
    if origin is list:
        return [_type_of(arguments[0], shapes)]
    if origin is dict:
        return {"*": _type_of(arguments[1], shapes)}
    if dataclasses.is_dataclass(hint) and isinstance(hint, type):
        return _add(f"{hint.__module__.rpartition('.')[2]}.{hint.__name__}", hint, shapes)
    return "string" if isinstance(hint, enum.EnumType) else _SCALARS.get(hint, "any")


def _add(name: str, source: Any, shapes: dict[str, Any]) -> str:
    if name not in shapes:
        shapes[name] = {}
        hints = typing.get_type_hints(source)
        shapes[name] = {field: _type_of(hint, shapes) for field, hint in hints.items() if field != "return"}
    return name


def render() -> str:
    shapes: dict[str, Any] = {}
    for name in (name for service in SERVICES for name in service.shapes.values()):
        owner, member = name.split(".")
        if member[0].isupper():
            holder = sys.modules[f"databricks.sdk.service.{owner}"]
        else:
            holder = typing.get_type_hints(getattr(WorkspaceClient, owner).fget)["return"]
        _add(name, getattr(holder, member), shapes)
    lines = (f"{json.dumps(name)}: {json.dumps(shapes[name], sort_keys=True)}" for name in sorted(shapes))
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    TARGET.write_text(render())

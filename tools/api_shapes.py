"""This tool writes `fake_databricks/core/shapes.json`: each request's field names and types, from `databricks-sdk`."""

import dataclasses
import enum
import json
import types
import typing
from importlib import import_module
from pathlib import Path
from typing import Any

from databricks.sdk import WorkspaceClient

import fake_databricks.core.shapes
from fake_databricks.api.http.service import OperationView
from fake_databricks.api.routes import all_routes

FieldType = str | list["FieldType"] | dict[str, "FieldType"]
"""A field's type is a scalar's name, a shape's name, `[type]` for a list, or `{"*": type}` for a map."""
Shapes = dict[str, dict[str, FieldType]]

TARGET = Path(fake_databricks.core.shapes.__file__).with_suffix(".json")
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


def render() -> str:
    shapes: Shapes = {}
    for route in all_routes():
        if isinstance(route.view, OperationView) and route.view.shape:
            _add_shape(route.view.shape, _find_in_sdk(route.view.shape), shapes)
    lines = [f"{json.dumps(name)}: {json.dumps(shapes[name], sort_keys=True)}" for name in sorted(shapes)]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _find_in_sdk(shape_name: str) -> object:
    """A shape is named after a model, such as `tags.TagPolicy`, or after a client's method, such as `jobs.create`."""
    owner_name, member_name = shape_name.split(".")
    if member_name[0].isupper():
        return getattr(import_module(f"databricks.sdk.service.{owner_name}"), member_name)
    client_property = getattr(WorkspaceClient, owner_name)
    api_class = typing.get_type_hints(client_property.fget)["return"]
    return getattr(api_class, member_name)


def _add_shape(name: str, model_or_method: object, shapes: Shapes) -> None:
    if name in shapes:
        return
    shapes[name] = {}  # The name is entered first, because a model may contain itself.
    for field, hint in typing.get_type_hints(model_or_method).items():
        if field != "return":
            shapes[name][field] = _field_type(hint, shapes)


def _field_type(hint: Any, shapes: Shapes) -> FieldType:
    origin = typing.get_origin(hint)
    arguments = typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return _field_type(arguments[0], shapes)
    if origin is list:
        return [_field_type(arguments[0], shapes)]
    if origin is dict:
        return {"*": _field_type(arguments[1], shapes)}
    if dataclasses.is_dataclass(hint) and isinstance(hint, type):
        name = f"{hint.__module__.rpartition('.')[2]}.{hint.__name__}"
        _add_shape(name, hint, shapes)
        return name
    if isinstance(hint, enum.EnumType):
        return "string"
    return _SCALARS.get(hint, "any")


if __name__ == "__main__":
    TARGET.write_text(render())

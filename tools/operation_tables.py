"""This tool writes `fake_databricks/core/operation_tables/`: the routes and the types of `databricks-sdk`'s services.

It writes the table of each service that is named, such as `apps` or `account.networks`, or else rewrites them all.
The SDK's models hold no routes, so those are read from the bodies of its methods. None of its text is taken.
"""

import ast
import dataclasses
import enum
import inspect
import json
import re
import sys
import textwrap
import types
import typing
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from databricks.sdk import AccountClient, WorkspaceClient

from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.operations import FOLDER, FieldType, Operation, service_names

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}
_WRITTEN_AS_TEXT = ("Timestamp", "Duration", "FieldMask")
_PLACEHOLDER = re.compile(r"\{(?:self\._api\.|_escape_multi_segment_path_parameter\()?(\w+)[^}]*\}")


class WireField(NamedTuple):
    """This is an argument of a method or a field of a model, as a request carries it."""

    container: str
    """`body` or `query`."""
    wire_name: str
    python_name: str


def write(service: str) -> None:
    text = render(service)
    (FOLDER / f"{service}.json").write_text(text)


def render(service: str) -> str:
    """Gives one service's table, with a line for each operation, model and enum."""
    table = _table_for(service)
    sections: dict[str, Json] = {"operations": table.operations, "models": table.models, "enums": table.enums}
    texts = []
    for title, entries in sections.items():
        lines = [f"{json.dumps(name)}: {json.dumps(entries[name], sort_keys=True)}" for name in sorted(entries)]
        texts.append(f'"{title}": {{\n' + ",\n".join(lines) + "\n}")
    return "{\n" + ",\n".join(texts) + "\n}\n"


@cache
def sdk_operations() -> list[Operation]:
    """Gives every operation of the SDK, also those of the services that have no table."""
    services = [*_services_of(WorkspaceClient, ""), *_services_of(AccountClient, "account.")]
    return [
        Operation(service, name, **facts)
        for service in services
        for name, facts in _table_for(service).operations.items()
    ]


@cache
def _table_for(service: str) -> "TableBuilder":
    table = TableBuilder()
    for name, method in _methods_of(service):
        table.add_operation(name, method)
    return table


class TableBuilder:
    """This gathers the operations of one service, and every type that they reach."""

    def __init__(self) -> None:
        self.operations: dict[str, Json] = {}
        self.models: dict[str, dict[str, FieldType]] = {}
        self.enums: dict[str, list[str]] = {}

    def add_operation(self, name: str, method: Callable[..., object]) -> None:
        body = _body_of(method)
        route = _route_in(body)
        if route is None:
            return  # It only waits for another call.
        http_method, path = route
        hints = typing.get_type_hints(method)
        parameters = inspect.signature(method).parameters
        needed = {name for name, parameter in parameters.items() if parameter.default is parameter.empty}

        arguments = {name: self._type_of(hints.get(name, str)) for name in _PLACEHOLDER.findall(path)}
        required = []
        fields = [field for field in _wire_fields(body) if field.python_name in parameters]
        for field in fields:
            arguments[field.wire_name] = self._type_of(hints[field.python_name])
            if field.python_name in needed:
                required.append(field.wire_name)
        if model := hints.get(_whole_body_argument(body)):
            arguments = self.models[str(self._type_of(model))] | arguments
            required += _required_fields(model)
        self.operations[name] = without_empty(
            method=http_method,
            path=_PLACEHOLDER.sub(r"{\1}", path),
            arguments=arguments,
            required=sorted(set(required)),
            in_query=sorted({field.wire_name for field in fields if field.container == "query"}),
            reply=self._reply_type(body, method),
            list_key=_list_key(body),
            token_argument=_token_argument(body),
        )

    def _reply_type(self, body: ast.AST, method: Callable[..., object]) -> "FieldType | None":
        """For a listing, this is the type of one item."""
        found = re.search(r"(\w+)\.from_dict\((?:res|json|v|op_response)\)(?:\.(\w+))?", ast.unparse(body))
        if not found:
            return None
        model = getattr(sys.modules[method.__module__], found[1])
        if found[2]:
            list_type = self._type_of(typing.get_type_hints(model)[found[2]])
            assert isinstance(list_type, list)
            return list_type[0]
        return self._type_of(model)

    def _type_of(self, hint: Any) -> FieldType:
        origin = typing.get_origin(hint)
        arguments = typing.get_args(hint)
        if origin in (typing.Union, types.UnionType):
            return self._type_of(arguments[0])
        if origin is list:
            return [self._type_of(arguments[0])]
        if origin is dict:
            return {"*": self._type_of(arguments[1])}
        if not isinstance(hint, type):
            return "any"
        if hint.__name__ in _WRITTEN_AS_TEXT:
            return "string"
        name = f"{hint.__module__.rpartition('.')[2]}.{hint.__name__}"
        if isinstance(hint, enum.EnumType):
            self.enums[name] = [member.value for member in hint]  # type: ignore[var-annotated]
            return name
        if dataclasses.is_dataclass(hint):
            self._add_model(name, hint)
            return name
        return _SCALARS.get(hint, "any")

    def _add_model(self, name: str, model: type) -> None:
        if name in self.models:
            return
        self.models[name] = {}  # The name is entered first, because a model may contain itself.
        hints = typing.get_type_hints(model)
        for python_name, wire_name in _wire_names(model).items():
            self.models[name][wire_name] = self._type_of(hints[python_name])


def _services_of(owner: type, prefix: str) -> Iterator[str]:
    for name, member in vars(owner).items():
        if isinstance(member, property) and (service := _generated_class(member)):
            yield prefix + name
            yield from _services_of(service, f"{prefix}{name}.")


def _methods_of(service: str) -> Iterator[tuple[str, Callable[..., object]]]:
    """A service's name is its path from a client, such as `settings.default_namespace` or `account.networks`."""
    owner: type | None = AccountClient if service.startswith("account.") else WorkspaceClient
    for attribute in service.removeprefix("account.").split("."):
        member = getattr(owner, attribute, None)
        owner = _generated_class(member) if isinstance(member, property) else None
    if owner is None:
        sys.exit(f"databricks-sdk has no service {service}")
    for name, member in vars(owner).items():
        if inspect.isfunction(member):
            yield name, member


def _generated_class(member: property) -> type | None:
    """A client may add conveniences by hand, in a subclass of the generated service."""
    bases = typing.get_type_hints(member.fget)["return"].__mro__
    return next((base for base in bases if base.__module__.startswith("databricks.sdk.service.")), None)


def _body_of(function: Callable[..., object]) -> ast.AST:
    """Gives a function's syntax tree without its docstring."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    statements = definition.body[1:] if ast.get_docstring(definition) else definition.body
    return ast.Module(statements, type_ignores=[])


def _route_in(body: ast.AST) -> tuple[str, str] | None:
    found = re.search(r"self\._api\.do\('(\w+)', f?'([^']+)'", ast.unparse(body))
    return (found[1], found[2]) if found else None


def _wire_fields(body: ast.AST) -> Iterator[WireField]:
    """Reads lines such as `body['displayName'] = display_name` and `query['ids'] = [v for v in self.ids]`."""
    pattern = r"(body|query)\['([^']+)'\] = (?:\[.* for v in )?(?:self\.)?(\w+)"
    for container, wire_name, python_name in re.findall(pattern, ast.unparse(body)):
        yield WireField(container, wire_name, python_name)


def _whole_body_argument(body: ast.AST) -> str:
    found = re.search(r"^body = (\w+)\.as_dict\(\)", ast.unparse(body), re.MULTILINE)
    return found[1] if found else ""


def _list_key(body: ast.AST) -> str | None:
    """Gives the reply's field that holds a listing's items. It is empty if the reply itself is the list."""
    text = ast.unparse(body)
    if "for v in res]" in text:
        return ""
    found = re.search(r"for v in json\['(\w+)'\]|from_dict\(json\)\.(\w+)", text)
    return (found[1] or found[2]) if found else None


def _token_argument(body: ast.AST) -> str | None:
    found = re.search(r"(?:query|body)\['(\w+)'\] = json\['next_page_token'\]", ast.unparse(body))
    return found[1] if found else None


@cache
def _wire_names(model: Any) -> dict[str, str]:
    return {field.python_name: field.wire_name for field in _wire_fields(_body_of(model.as_dict))}


def _required_fields(model: Any) -> list[str]:
    return [
        _wire_names(model)[field.name] for field in dataclasses.fields(model) if field.default is dataclasses.MISSING
    ]


if __name__ == "__main__":
    for name in sys.argv[1:] or service_names():
        write(name)

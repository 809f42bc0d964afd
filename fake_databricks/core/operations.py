"""This module reads the tables of the API's operations, which `tools/operation_tables.py` makes from the SDK.

Each service has a file, which is read when it is first needed.
"""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

FOLDER = Path(__file__).with_name("operation_tables")

FieldType: TypeAlias = "str | list[FieldType] | dict[str, FieldType]"
"""A type is the name of a scalar, a model or an enum, or `[type]` for a list, or `{"*": type}` for a map."""
Fields = Mapping[str, FieldType]

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Operation(NamedTuple):
    """An operation is one call of the API, as one method of the SDK makes it."""

    service: str
    """The service whose table has the types, such as `apps` or `account.networks`."""
    name: str
    method: str
    path: str
    """This is such as `/api/2.0/apps/{name}`."""
    arguments: Fields
    """All that a request may carry in its path, its query and its body, by the names that it has there."""
    required: Sequence[str] = ()
    in_query: Sequence[str] = ()
    reply: "FieldType | None" = None
    """For a listing, this is the type of one item."""
    list_key: str | None = None
    """The field of a listing's reply that holds the items. It is empty if the reply itself is the list."""
    token_argument: str | None = None
    """The argument that asks for the next page, if the listing has pages."""

    @property
    def path_arguments(self) -> list[str]:
        return PLACEHOLDER.findall(self.path)


class OperationTable(NamedTuple):
    """A table holds the operations of one service, and every type that they reach."""

    operations: Mapping[str, Operation]
    models: Mapping[str, Fields]
    enums: Mapping[str, Sequence[str]]

    def fields_of(self, field_type: "FieldType | None") -> Fields:
        """Gives the fields of a model. Any other type has none."""
        return self.models.get(field_type, {}) if isinstance(field_type, str) else {}


@cache
def table_of(service: str) -> OperationTable:
    content = json.loads((FOLDER / f"{service}.json").read_bytes())
    operations = {name: Operation(service, name, **facts) for name, facts in content["operations"].items()}
    return OperationTable(operations, content["models"], content["enums"])


def find_operation(full_name: str) -> Operation:
    """Finds an operation by its service and its method, such as `jobs.create` or `account.networks.get`."""
    service, _, name = full_name.rpartition(".")
    return table_of(service).operations[name]


def widened(method: str, **arguments: FieldType) -> Operation:
    """Gives an operation with the arguments that some client sends and the SDK lacks, or has with another type."""
    operation = find_operation(method)
    return operation._replace(arguments={**operation.arguments, **arguments})


def service_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.json"))

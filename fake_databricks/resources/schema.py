"""This module works out, from the SDK's table, which operations a declaration has and what its documents hold."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from fake_databricks.core.operations import Fields, FieldType, Operation, table_of
from fake_databricks.resources.declaration import Resource, Service

MASK_ARGUMENTS = ("update_mask", "field_mask")


class DocumentSchema(NamedTuple):
    """This names the fields of a resource's documents."""

    model: "FieldType | None"
    """The SDK's type for a document that is read."""
    fields: frozenset[str]
    on_create: Fields
    """The fields that a create can send."""
    on_update: Fields


@cache
def operations_of(service: Service) -> Mapping[str, Operation]:
    return {**table_of(service.sdk).operations, **{operation.name: operation for operation in service.own_operations}}


def envelope_of(resource: Resource, fields: Fields) -> str | None:
    return next((name for name in resource.envelopes if name in fields), None)


@cache
def schema_of(resource: Resource) -> DocumentSchema:
    table = table_of(resource.sdk)
    reading_method = resource.methods.get or resource.methods.list
    model = operations_of(resource)[reading_method].reply if reading_method else None
    if envelope := envelope_of(resource, table.fields_of(model)):
        model = table.fields_of(model)[envelope]
    fields = {*table.fields_of(model), *resource.also_kept, *resource.id.within, resource.id.field}
    on_create = _sent_by(resource, resource.methods.create, fields)
    on_update = _sent_by(resource, resource.methods.update, fields)
    return DocumentSchema(model, frozenset({*fields, *on_create, *on_update}), on_create, on_update)


def _sent_by(resource: Resource, method: str | None, read_fields: set[str]) -> Fields:
    """An argument that no read gives back, such as `dry_run`, is an option and not a field."""
    if method is None:
        return {}
    arguments = operations_of(resource)[method].arguments
    if envelope := envelope_of(resource, arguments):
        return table_of(resource.sdk).fields_of(arguments[envelope])
    return {name: field_type for name, field_type in arguments.items() if name in read_fields}

"""These are the five standard operations, which serve every declared resource.

A declaration's own function can call them too, or the steps that they are made of.
"""

from typing import Any

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit, pick, required
from fake_databricks.core.operations import table_of
from fake_databricks.resources.call import ACCOUNT_ID, Call
from fake_databricks.resources.declaration import Resource
from fake_databricks.resources.masks import EVERYTHING, check_mask, masked
from fake_databricks.resources.schema import MASK_ARGUMENTS, envelope_of, operations_of, schema_of


def create(call: Call[Any]) -> Json:
    return reply(call, add(call, new_document(call)))


def get(call: Call[Any]) -> Json:
    answer = reply(call, call.document_id)
    call.polled(call.document_id)
    return answer


def update(call: Call[Any]) -> Json:
    save(call, call.document_id, updated_document(call))
    return reply(call, call.document_id)


def delete(call: Call[Any]) -> Json:
    """Some services answer with the document that they have deleted."""
    answer = reply(call, call.document_id) if call.operation.reply else {}
    call.services.delete(call.resource.name, call.document_id)
    return answer


def list_all(call: Call[Any]) -> Json | list[Json]:
    resource = call.resource
    # A listing names its parents in its path, and any further ones in its query.
    fields_not_in_path = resource.id.within[len(call.path_values) :]
    within = [*call.path_values, *pick(call.arguments, *fields_not_in_path).values()]
    call.services.check_references(resource, dict(zip(resource.id.within, within, strict=False)), before={})
    document_ids = call.collection.ids("/".join(map(str, within)))
    return call.page(document_ids, str, call.shown, lambda document_id: passes_filters(call, document_id))


def passes_filters(call: Call[Any], document_id: str) -> bool:
    document = call.collection.get(document_id)
    filters = call.resource.filters
    return all(filters[name](document, value) for name, value in pick(call.arguments, *filters).items())


def new_document(call: Call[Any]) -> Json:
    """Gives the document that a create sends, with the values of its path."""
    resource = call.resource
    schema = schema_of(resource)
    document = _sent_fields(call)
    if not call.services.state.is_migrating:
        document = omit(document, *(schema.fields - schema.on_create.keys()), *_read_only_fields(resource))
    in_path = dict(zip((*resource.id.within, resource.id.field), call.path_values, strict=False))
    return document | in_path


def add(call: Call[Any], document: Json) -> str:
    """Checks and stores a new document, starts its long operation if it has one, and gives its id."""
    resource = call.resource
    call.services.check_references(resource, document, before={})
    prepared = resource.prepare(call, document)
    _check_given_id(call, prepared)
    document_id = call.collection.id_of(call.collection.create(prepared))
    if resource.on_create:
        call.begin(document_id, resource.on_create)
    return document_id


def updated_document(call: Call[Any]) -> Json:
    """Gives the document as an update would leave it. Only the fields that its method has are changed."""
    resource = call.resource
    schema = schema_of(resource)
    old = call.document
    out_of_reach = {*call.collection.own_fields(call.document_id), *_read_only_fields(resource)}
    is_migrating = call.services.state.is_migrating
    if not is_migrating:
        out_of_reach |= schema.fields - schema.on_update.keys()
    changes = _sent_fields(call)

    mask = next(iter(pick(call.arguments, *MASK_ARGUMENTS).values()), None)
    if mask and not is_migrating:
        check_mask(mask, schema.on_update, table_of(resource.sdk))
    if mask and mask != EVERYTHING:
        changed = masked(old, changes, mask)
    elif (mask == EVERYTHING and not is_migrating) or _replaces(call):  # In format 1, that mask merged.
        changed = changes
    else:
        changed = old | changes
    return omit(changed, *out_of_reach) | pick(old, *out_of_reach)


def save(call: Call[Any], document_id: str, document: Json) -> None:
    """Checks and stores the next revision of a document, and starts its long operation if it has one."""
    resource = call.resource
    call.services.check_references(resource, document, before=call.collection.get(document_id))
    call.collection.replace(document_id, resource.prepare(call, document))
    if resource.on_update:
        call.begin(document_id, resource.on_update)


def reply(call: Call[Any], document_id: str) -> Json:
    """Gives a document in the form of the operation's reply: whole, in an envelope, or only some of its fields."""
    resource = call.resource
    shown = call.shown(document_id)
    reply_type = call.operation.reply
    if resource.answers_in_full or (reply_type and reply_type == schema_of(resource).model):
        return shown
    reply_fields = table_of(resource.sdk).fields_of(reply_type)
    if envelope := envelope_of(resource, reply_fields):
        return {envelope: shown}
    return pick(shown, *reply_fields)


def _check_given_id(call: Call[Any], document: Json) -> None:
    """If a path has one segment for the id, no request could ever name a document whose id has a slash."""
    resource = call.resource
    method = resource.methods.get or resource.methods.delete
    if resource.id.form != "given" or method is None or "/" not in str(document.get(resource.id.field)):
        return
    in_path = [name for name in operations_of(resource)[method].path_arguments if name != ACCOUNT_ID]
    id_arguments = in_path[len(resource.id.within) :]
    if id_arguments and id_arguments[0] not in resource.path_forms:
        call.collection.check(document)  # The service's own rules may say more, such as that Databricks allows it.
        raise InvalidParameter(f"{resource.id.field} must not contain a slash.")


def _sent_fields(call: Call[Any]) -> Json:
    """A field that the API does not have is kept too. An option, such as `dry_run`, is not."""
    resource = call.resource
    operation = call.operation
    if envelope := envelope_of(resource, operation.arguments):
        return dict(required(call.arguments, envelope))
    return omit(call.arguments, *(operation.arguments.keys() - schema_of(resource).fields))


def _read_only_fields(resource: Resource) -> set[str]:
    fields = set(resource.read_only)
    for progress in (resource.on_create, resource.on_update):
        if progress:
            fields |= {*progress.working, *progress.done, *progress.failed("")}
    return fields


def _replaces(call: Call[Any]) -> bool:
    if call.resource.update_style != "by_method":
        return call.resource.update_style == "replace"
    has_mask = any(name in call.operation.arguments for name in MASK_ARGUMENTS)
    return call.operation.method != "PATCH" and not has_mask

"""This module assigns tags to catalogs, schemas, tables, columns, volumes and functions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

from fake_databricks.core.errors import AlreadyExists, InvalidParameter, NotFound, NotServed
from fake_databricks.core.json_objects import Json
from fake_databricks.core.limits import MAX_COLUMN_TAGS, MAX_KEY_LENGTH, MAX_TAGS, MAX_VALUE_LENGTH
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Column, Securable, SecurableKind, Tag

_FORBIDDEN_IN_KEYS = ".,-=/:"
_SYSTEM_PREFIXES = ("system.", "class.")
_KIND_BY_ENTITY_TYPE: dict[str, SecurableKind] = {
    "catalogs": "catalog",
    "schemas": "schema",
    "tables": "table",
    "volumes": "volume",
    "functions": "function",
}
_UNSERVED_ENTITY_TYPES = ("model-versions", "model-services", "mcp-services")


class EntityTags:
    """This reads and changes the tags of one entity, which is a securable or a column.

    Replies echo the entity's name as it was asked for, which the provider demands.
    """

    def __init__(self, metastore: Metastore, entity_type: str, entity_name: str) -> None:
        self._metastore = metastore
        self._entity_type = entity_type
        self._entity_name = entity_name
        # For a column, the securable is its table, whose privileges count.
        self._securable, self._column = _find_entity(metastore, entity_type, entity_name)
        self._tags = self._column.tags if self._column else self._securable.tags
        metastore.access.require_visible(self._securable)

    def keys(self) -> list[str]:
        return sorted(self._tags)

    def get(self, key: str) -> Json:
        self._check_assigned(key)
        return {"entity_type": self._entity_type, "entity_name": self._entity_name, "tag_key": key, **self._tags[key]}

    def create(self, key: str, value: str) -> Json:
        _check_key(key)
        if key in self._tags:
            message = f"Tag '{key}' is already assigned to '{self._entity_name}'."
            raise AlreadyExists(message, code="ALREADY_EXISTS", status=409)
        self._save(self.after_setting({key: value}))
        return self.get(key)

    def update(self, key: str, value: str, update_mask: str) -> Json:
        if update_mask not in ("tag_value", "*"):
            raise InvalidParameter(f"update_mask may only name tag_value, not '{update_mask}'.")
        self._check_assigned(key)
        self._save(self.after_setting({key: value}))
        return self.get(key)

    def delete(self, key: str) -> None:
        self._check_assigned(key)
        self._save(self.after_removing([key]))

    def after_setting(self, values: Mapping[str, str]) -> dict[str, Tag]:
        """Gives the entity's tags with these created or overwritten, or raises if one is refused. It saves nothing."""
        tags = dict(self._tags)
        for key, value in values.items():
            if key not in tags:
                _check_key(key)
                self._check_room(len(tags))
            tags[key] = self._new_tag(key, value)
        return tags

    def after_removing(self, keys: Iterable[str]) -> dict[str, Tag]:
        """Gives the entity's tags without these keys, which need not be among them. It saves nothing."""
        removed_keys = self._tags.keys() & keys
        if removed_keys:
            self._metastore.access.require_owner(self._securable, or_privilege="APPLY_TAG")
        return {key: tag for key, tag in self._tags.items() if key not in removed_keys}

    def _save(self, tags: dict[str, Tag]) -> None:
        self._securable = with_tags(self._securable, self._column, tags)
        if self._column:
            self._column = self._securable.column(self._column.name)
        self._tags = tags
        self._metastore.tree.put(self._securable)

    def _check_assigned(self, key: str) -> None:
        if key not in self._tags:
            raise NotFound(f"Tag '{key}' is not assigned to '{self._entity_name}'.", code="NOT_FOUND")

    def _check_room(self, count: int) -> None:
        """Raises if the entity cannot take another tag, once it has `count` of them."""
        if count >= MAX_TAGS:
            raise InvalidParameter(f"'{self._entity_name}' cannot have more than {MAX_TAGS} tags.")
        if self._column:
            on_other_columns = sum(len(each.tags) for each in self._securable.columns if each is not self._column)
            if on_other_columns + count >= MAX_COLUMN_TAGS:
                raise InvalidParameter(f"The columns of a table cannot have more than {MAX_COLUMN_TAGS} tags in all.")

    def _new_tag(self, key: str, value: str) -> Tag:
        _check_text("value", value, MAX_VALUE_LENGTH)
        metastore = self._metastore
        metastore.access.require_owner(self._securable, or_privilege="APPLY_TAG")
        metastore.tag_policies.check(key, value)
        return Tag(tag_value=value, update_time=metastore.clock.timestamp(), updated_by=metastore.identity.caller)


def with_tags(securable: Securable, column: Column | None, tags: dict[str, Tag]) -> Securable:
    """Gives a copy of the object in which it, or one of its columns, has these tags and no others."""
    if column:
        return securable.with_column_replaced(column, replace(column, tags=tags))
    return replace(securable, tags=tags)


def _find_entity(metastore: Metastore, entity_type: str, name: str) -> tuple[Securable, Column | None]:
    if entity_type == "columns":
        return _find_column(metastore, name)
    if entity_type in _KIND_BY_ENTITY_TYPE:
        return metastore.find(_KIND_BY_ENTITY_TYPE[entity_type], name), None
    if entity_type in _UNSERVED_ENTITY_TYPES:
        raise NotServed(f"tags on {entity_type}")
    raise InvalidParameter(f"Invalid entity type '{entity_type}'.")


def _find_column(metastore: Metastore, full_name: str) -> tuple[Securable, Column]:
    """Gives a column with its table. The column's own name may hold dots."""
    try:
        catalog_name, schema_name, table_name, column_name = full_name.split(".", maxsplit=3)
    except ValueError:
        raise InvalidParameter(f"Invalid column name: '{full_name}'") from None
    table = metastore.find("table", f"{catalog_name}.{schema_name}.{table_name}")
    column = table.column(column_name)
    if column is None:
        raise NotFound(f"Column '{full_name}' does not exist.", code="NOT_FOUND")
    return table, column


def _check_key(key: str) -> None:
    _check_text("key", key, MAX_KEY_LENGTH)
    if not key.startswith(_SYSTEM_PREFIXES) and any(character in key for character in _FORBIDDEN_IN_KEYS):
        raise InvalidParameter(f"Tag key '{key}' contains one of the reserved characters {_FORBIDDEN_IN_KEYS}")


def _check_text(part: Literal["key", "value"], text: str, max_length: int) -> None:
    if len(text) > max_length:
        raise InvalidParameter(f"Tag {part} of {len(text)} characters exceeds the maximum of {max_length}.")
    if text != text.strip() or (part == "key" and not text):
        raise InvalidParameter(f"Tag {part} '{text}' is empty, or has leading or trailing spaces.")

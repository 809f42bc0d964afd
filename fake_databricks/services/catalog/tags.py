"""This module assigns tags to catalogs, schemas, tables, columns, volumes and functions."""

from typing import Literal

from fake_databricks.core.errors import AlreadyExists, ApiError, InvalidParameter, NotFound, NotServed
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
        self._securable, column = _find_entity(metastore, entity_type, entity_name)
        self._tags = column.tags if column else self._securable.tags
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
        self._check_room()
        self._assign(key, value)
        return self.get(key)

    def update(self, key: str, value: str, update_mask: str) -> Json:
        if update_mask not in ("tag_value", "*"):
            raise InvalidParameter(f"update_mask may only name tag_value, not '{update_mask}'.")
        self._check_assigned(key)
        self._assign(key, value)
        return self.get(key)

    def delete(self, key: str) -> None:
        self._check_assigned(key)
        self._metastore.access.require_owner(self._securable, or_privilege="APPLY_TAG")
        del self._tags[key]

    def set_all(self, tags: dict[str, str]) -> None:
        """Creates or overwrites each tag. If one is refused, none is set."""
        before = dict(self._tags)
        try:
            for key, value in tags.items():
                if key in self._tags:
                    self._assign(key, value)
                else:
                    self.create(key, value)
        except ApiError:
            self._tags.clear()
            self._tags.update(before)
            raise

    def _check_assigned(self, key: str) -> None:
        if key not in self._tags:
            raise NotFound(f"Tag '{key}' is not assigned to '{self._entity_name}'.", code="NOT_FOUND")

    def _check_room(self) -> None:
        if len(self._tags) >= MAX_TAGS:
            raise InvalidParameter(f"'{self._entity_name}' cannot have more than {MAX_TAGS} tags.")
        if self._entity_type == "columns":
            tags_on_all_columns = sum(len(column.tags) for column in self._securable.columns)
            if tags_on_all_columns >= MAX_COLUMN_TAGS:
                raise InvalidParameter(f"The columns of a table cannot have more than {MAX_COLUMN_TAGS} tags in all.")

    def _assign(self, key: str, value: str) -> None:
        _check_text("value", value, MAX_VALUE_LENGTH)
        metastore = self._metastore
        metastore.access.require_owner(self._securable, or_privilege="APPLY_TAG")
        metastore.tag_policies.check(key, value)
        self._tags[key] = Tag(
            tag_value=value, update_time=metastore.clock.timestamp(), updated_by=metastore.identity.caller
        )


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

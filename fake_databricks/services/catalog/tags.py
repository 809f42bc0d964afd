"""Tags on catalogs, schemas, tables, columns and volumes."""

from fake_databricks.core.errors import AlreadyExists, ApiError, InvalidParameter, NotFound, NotServed
from fake_databricks.core.json_objects import Json
from fake_databricks.core.limits import MAX_COLUMN_TAGS, MAX_KEY_LENGTH, MAX_TAGS, MAX_VALUE_LENGTH
from fake_databricks.services.catalog.metastore import Metastore

_FORBIDDEN_IN_KEYS = ".,-=/:"
_SYSTEM_PREFIXES = ("system.", "class.")


class EntityTags:
    """The tags of one entity. Replies echo its name as it was asked for, which the provider demands."""

    def __init__(self, metastore: Metastore, entity_type: str, entity_name: str) -> None:
        self._metastore = metastore
        self._entity = {"entity_type": entity_type, "entity_name": entity_name}
        self._name = entity_name
        self._of_column = entity_type == "columns"
        if entity_type == "columns":
            *table_name, column_name = entity_name.split(".", 3)
            if len(table_name) != 3:
                raise InvalidParameter(f"Invalid column name: '{entity_name}'")
            table = metastore.find("table", ".".join(table_name))
            if not (column := table.column(column_name)):
                raise NotFound(f"Column '{entity_name}' does not exist.", code="NOT_FOUND")
            self._holder, self._tags = table, column.tags

        elif entity_type in ("catalogs", "schemas", "tables", "volumes", "functions"):
            self._holder = metastore.find(entity_type[:-1], entity_name)
            self._tags = self._holder.tags
        elif entity_type in ("model-versions", "model-services", "mcp-services"):
            raise NotServed(f"tags on {entity_type}")
        else:
            raise InvalidParameter(f"Invalid entity type '{entity_type}'.")
        metastore.access.require_visible(self._holder)

    def keys(self) -> list[str]:
        return sorted(self._tags)

    def get(self, key: str) -> Json:
        if key not in self._tags:
            raise NotFound(f"Tag '{key}' is not assigned to '{self._name}'.", code="NOT_FOUND")
        return self._entity | {"tag_key": key} | self._tags[key]

    def create(self, key: str, value: str) -> Json:
        _check_text("key", key, MAX_KEY_LENGTH)
        if not key.startswith(_SYSTEM_PREFIXES) and any(character in key for character in _FORBIDDEN_IN_KEYS):
            raise InvalidParameter(f"Tag key '{key}' contains one of the reserved characters {_FORBIDDEN_IN_KEYS}")
        if key in self._tags:
            raise AlreadyExists(
                f"Tag '{key}' is already assigned to '{self._name}'.", code="ALREADY_EXISTS", status=409
            )
        if len(self._tags) >= MAX_TAGS:
            raise InvalidParameter(f"'{self._name}' cannot have more than {MAX_TAGS} tags.")
        if self._of_column and sum(len(each.tags) for each in self._holder.columns) >= MAX_COLUMN_TAGS:
            raise InvalidParameter(f"The columns of a table cannot have more than {MAX_COLUMN_TAGS} tags in all.")
        return self._set(key, value)

    def update(self, key: str, value: str, update_mask: str) -> Json:
        if update_mask not in ("tag_value", "*"):
            raise InvalidParameter(f"update_mask may only name tag_value, not '{update_mask}'.")
        self.get(key)
        return self._set(key, value)

    def delete(self, key: str) -> None:
        self.get(key)
        self._metastore.access.require_owner(self._holder, "APPLY_TAG")
        del self._tags[key]

    def set_all(self, tags: dict[str, str]) -> None:
        """Overwrites. Sets all of them or none."""
        before = dict(self._tags)
        try:
            for key, value in tags.items():
                (self._set if key in before else self.create)(key, value)
        except ApiError:
            self._tags.clear()
            self._tags.update(before)
            raise

    def _set(self, key: str, value: str) -> Json:
        _check_text("value", value, MAX_VALUE_LENGTH)
        metastore = self._metastore
        metastore.access.require_owner(self._holder, "APPLY_TAG")
        metastore.tag_policies.check(key, value)
        self._tags[key] = {
            "tag_value": value,
            "update_time": metastore.clock.timestamp(),
            "updated_by": metastore.identity.caller,
        }
        return self.get(key)


def _check_text(part: str, text: str, most: int) -> None:
    if len(text) > most:
        raise InvalidParameter(f"Tag {part} of {len(text)} characters exceeds the maximum of {most}.")
    if text != text.strip() or (part == "key" and not text):
        raise InvalidParameter(f"Tag {part} '{text}' is empty, or has leading or trailing spaces.")

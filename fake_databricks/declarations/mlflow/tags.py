"""MLflow keeps tags as a list of keys and values, in which each key comes once."""

from collections.abc import Iterable

from fake_databricks.core.errors import NotFound
from fake_databricks.core.json_objects import Json, required


def with_tags(document: Json, added: Iterable[Json] = ()) -> Json:
    """Gives a copy in which the last value of each key counts."""
    tags = {required(tag, "key", "tags."): tag for tag in (*document.get("tags", ()), *added)}
    return document | {"tags": list(tags.values())} if tags else document


def without_tag(document: Json, key: str) -> Json:
    tags = document.get("tags", [])
    kept = [tag for tag in tags if tag["key"] != key]
    if kept == tags:
        raise NotFound(f"No tag with the key '{key}' exists.")
    return document | {"tags": kept}

"""These helpers read and build the JSON objects that the API exchanges."""

import base64
from typing import Any

from fake_databricks.core.errors import Malformed, MissingField

Json = dict[str, Any]


def required(document: Json, name: str, prefix: str = "") -> Any:
    if document.get(name) in (None, "", []):
        raise MissingField(prefix + name)
    return document[name]


def pick(document: Json, *names: str) -> Json:
    return {name: document[name] for name in names if name in document}


def without_empty(**fields: Any) -> Json:
    """The service leaves out what is unset, and empty lists."""
    return {name: value for name, value in fields.items() if value is not None and value != []}


def from_base64(document: Json, name: str) -> bytes:
    try:
        return base64.b64decode(document.get(name, ""), validate=True)
    except ValueError:
        raise Malformed(f"{name} is not base64") from None

"""These helpers read and build the JSON objects that the API exchanges."""

import base64
from typing import Any

from fake_databricks.core.errors import Malformed, MissingField

Json = dict[str, Any]


def required(document: Json, name: str, prefix: str = "") -> Any:
    """Gives a field that must be neither absent nor empty. `prefix` is the path to it, for the error."""
    if document.get(name) in (None, "", []):
        raise MissingField(prefix + name)
    return document[name]


def pick(document: Json, *names: str) -> Json:
    """Gives those of the named fields that the document has."""
    return {name: document[name] for name in names if name in document}


def omit(document: Json, *names: str) -> Json:
    """Gives all but the named fields."""
    return {name: value for name, value in document.items() if name not in names}


def without_empty(**fields: Any) -> Json:
    """Builds an object that leaves out None and empty lists, as the service's replies do."""
    return {name: value for name, value in fields.items() if value is not None and value != []}


def from_base64(document: Json, name: str) -> bytes:
    """Decodes a field. An absent one gives no bytes."""
    try:
        return base64.b64decode(document.get(name, ""), validate=True)
    except ValueError:
        raise Malformed(f"{name} is not base64") from None

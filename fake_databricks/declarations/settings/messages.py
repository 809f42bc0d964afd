"""This module reads and writes the messages of version 2 of the settings API, which have one field for each type."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json

_EFFECTIVE = "effective_"


def with_effective(field: str, value: Json) -> Json:
    return {field: value, _EFFECTIVE + field: value}


def sent_value(fields: Json) -> tuple[str, Json]:
    """Gives the one value among a request's fields, with the name of its field."""
    sent = [
        (name, value) for name, value in fields.items() if isinstance(value, dict) and not name.startswith(_EFFECTIVE)
    ]
    if len(sent) != 1:
        raise InvalidParameter("A setting must have exactly one value, such as boolean_val or string_val.")
    return sent[0]

"""This module gives the fields of an entry in a workspace file the types that they have in the API."""

from collections.abc import Collection
from difflib import get_close_matches

from fake_databricks.core.documents import Field
from fake_databricks.core.json_objects import Json
from fake_databricks.core.operations import Operation, table_of
from fake_databricks.core.shapes import conform_request

_NEARLY = 0.92
_MAX_KEY_LENGTH = 100


def document_of(entry: Field, reading: Operation, model: object = None) -> Json:
    """Gives each field the type that it has in the reply of an operation, or in that service's `model`."""
    table = table_of(reading.service)
    fields = table.fields_of(model if isinstance(model, str) else reading.reply)
    refuse_misspelt_keys(entry, fields)
    written = {name: field.value for name, field in entry.items()}
    for name, value in written.items():
        # A file's scalars are all text, and an entry from Python must mean the same.
        if fields.get(name) == "string" and isinstance(value, int | float):
            written[name] = entry[name].text()
    return conform_request(written, reading._replace(arguments=fields), [], checks_enums=False)


def refuse_misspelt_keys(entry: Field, known: Collection[str]) -> None:
    """The API has fields that the SDK lacks, so only a key that is nearly a known one is a mistake."""
    for key, field in entry.items():
        if key not in known and (meant := get_close_matches(key[:_MAX_KEY_LENGTH], known, n=1, cutoff=_NEARLY)):
            field.fail(f"unknown key; did you mean '{meant[0]}'?")

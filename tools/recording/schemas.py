"""This module records the official provider's schemas of the types that the built-in provider has.

It keeps names, types, nesting, flags and versions, and leaves out the descriptions.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

from fake_databricks import FakeDatabricks
from fake_databricks.core.json_objects import Json
from recording.scenario import FOLDER, module_json
from tofu_harness import Tofu
from tofu_harness.provider.builtin.resources import DATA_SOURCES, RESOURCES

TYPE_NAMES_FILE = FOLDER / "type-names.txt"
"""This lists every resource and data source of the official provider, for the coverage page."""


def _without_descriptions(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    # An attribute may itself be called "description"; it is an object, where the prose is text.
    prose_keys = [key for key in ("description", "description_kind") if isinstance(value.get(key), str)]
    return {key: _without_descriptions(item) for key, item in value.items() if key not in prose_keys}


def read(provider: str) -> Json:
    """Return all of the provider's schemas, as tofu shows them."""
    with FakeDatabricks() as fake, tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf.json").write_text(module_json({}, {}))
        with Tofu(folder, fake, provider=provider) as tofu:
            output = json.loads(tofu.run("providers", "schema", "-json"))
    [official] = output["provider_schemas"].values()
    return dict(official)


def render_type_names(official: Json) -> str:
    """Return the text of `TYPE_NAMES_FILE`."""
    names = [*sorted(official["resource_schemas"]), *sorted(f"data.{name}" for name in official["data_source_schemas"])]
    return "".join(f"{name}\n" for name in names)


def render(official: Json) -> str:
    """Return the text of the built-in provider's `schemas.json`."""
    schemas = {
        "provider": official["provider"],
        "resource_schemas": {name: official["resource_schemas"][name] for name in RESOURCES},
        "data_source_schemas": {name: official["data_source_schemas"][name] for name in DATA_SOURCES},
    }
    return json.dumps(_without_descriptions(schemas), sort_keys=True, separators=(",", ":")) + "\n"

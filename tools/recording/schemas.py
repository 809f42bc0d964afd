"""The official provider's schemas of what the built-in one has: names, types, nesting, flags and versions."""

import json
import tempfile
from pathlib import Path
from typing import Any

from fake_databricks import FakeDatabricks
from recording.scenario import module_json
from tofu_harness import Tofu
from tofu_harness.provider.builtin.resources import DATA_SOURCES, RESOURCES


def _without_descriptions(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    # An attribute may itself be called "description"; it is an object, where the prose is text.
    prose = [key for key in ("description", "description_kind") if isinstance(value.get(key), str)]
    return {key: _without_descriptions(item) for key, item in value.items() if key not in prose}


def render(provider: str) -> str:
    with FakeDatabricks() as fake, tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf.json").write_text(module_json({}, {}))
        with Tofu(folder, fake, provider=provider) as module:
            [whole] = json.loads(module.run("providers", "schema", "-json"))["provider_schemas"].values()
    kept = {
        "provider": whole["provider"],
        "resource_schemas": {name: whole["resource_schemas"][name] for name in RESOURCES},
        "data_source_schemas": {name: whole["data_source_schemas"][name] for name in DATA_SOURCES},
    }
    return json.dumps(_without_descriptions(kept), sort_keys=True, separators=(",", ":")) + "\n"

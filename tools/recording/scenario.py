"""This module reads scenarios. A scenario is a YAML file that lists the steps of one module's life.

A step has a `name`, and any of these, done in this order before it is planned and applied:

- `outside`: requests made behind tofu's back, each `[METHOD path, body]`, or `[SQL, statement]`. `${<address>}` there
  is that resource's id.
- `set`: blocks by address, merged into the module as it stands; `null` takes a block or an attribute out.
- `files`: files to write beside the module.
- `import`: import ids by address, for this step alone. An id may be `${<address>}`: the id that it had when forgotten.
- `forget`: addresses to take out of the state, and not out of the workspace.
- `reimport`: addresses to forget, and to import by the id that they had.
- `module`: a module or a contract below `fixtures`, used as it is instead of the blocks.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.resources import DATA_SOURCES, RESOURCES
from tofu_harness.provider.choice import RECORDED_VERSION

FIXTURES = Path(__file__).parents[2] / "fixtures"
FOLDER = FIXTURES / "recordings"
BUILT_IN = {*RESOURCES, *(f"data.{name}" for name in DATA_SOURCES)}
"""The types that the built-in provider has, in the form of `Scenario.types`."""
_STEP_KEYS = {"name", "outside", "set", "files", "import", "forget", "reimport", "module"}


class Scenario(NamedTuple):
    """A scenario has the settings of the workspace that it starts in, and its steps as its file gives them."""

    path: Path
    workspace: Json
    steps: list[Json]

    @property
    def recording(self) -> Path:
        return self.path.with_suffix(".jsonl")

    @property
    def types(self) -> set[str]:
        """The Databricks types of the blocks that it sets. A data source's type starts with `data.`."""
        types = set()
        for step in self.steps:
            for address in step.get("set", ()):
                types.add(address.rpartition(".")[0])
        return types - {"terraform_data"}

    @property
    def is_for_both_providers(self) -> bool:
        return self.types <= BUILT_IN

    def recorded(self) -> list[Json]:
        """Read the records of what the official provider did, one for each step."""
        return [json.loads(line) for line in self.recording.read_text(encoding="utf-8").splitlines()]


def load(path: Path) -> Scenario:
    document = yaml.safe_load(path.read_bytes())
    for step in document["steps"]:
        if unknown := step.keys() - _STEP_KEYS:
            raise ValueError(f"{path}: the step '{step['name']}' has unknown keys: {sorted(unknown)}")
    return Scenario(path, document.get("workspace", {}), document["steps"])


def all_scenarios() -> list[Scenario]:
    return [load(path) for path in sorted(FOLDER.glob("*.yaml"))]


def merged(current: Any, patch: Any) -> Any:
    """Return `current` with a JSON merge patch applied: objects are merged, and a null removes its key."""
    if not isinstance(patch, dict):
        return patch
    result = dict(current) if isinstance(current, dict) else {}
    for key, value in patch.items():
        old_value = result.pop(key, None)
        if value is not None:
            result[key] = merged(old_value, value)
    return result


def module_json(blocks: Json, imports: dict[str, str]) -> str:
    """Return a module in tofu's JSON syntax, given its blocks and its import ids by address."""
    module: Json = {
        "terraform": {
            "required_providers": {"databricks": {"source": "databricks/databricks", "version": RECORDED_VERSION}}
        },
        "variable": {"warehouse_id": {"type": "string"}},
    }
    for address, body in blocks.items():
        section = "data" if address.startswith("data.") else "resource"
        type_name, name = address.removeprefix("data.").split(".")
        module.setdefault(section, {}).setdefault(type_name, {})[name] = body
    if imports:
        module["import"] = [{"to": address, "id": import_id} for address, import_id in imports.items()]
    return json.dumps(module)

"""This module changes a scenario's tofu module, and the workspace behind tofu's back, as each step asks."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from fake_databricks.core.json_objects import Json
from recording.scenario import FIXTURES, merged, module_json
from tofu_harness import Tofu
from tofu_harness.tofu.state import Resource

MODULE_FILE = "main.tf.json"
_ID_REFERENCE = re.compile(r"\$\{(?P<address>[\w.]+)\}")

_IdsByAddress = Mapping[str, Any]


class ScenarioModule:
    """A scenario's module carries its blocks and its state from one step to the next.

    `send_outside` is given the route of each outside request, and its body if it has one.
    """

    def __init__(self, tofu: Tofu, folder: Path, send_outside: Callable[..., object]) -> None:
        self._tofu = tofu
        self._folder = folder
        self._send_outside = send_outside
        self._blocks: Json = {}
        self.state: dict[str, Resource] = {}
        """Whoever applies a plan puts tofu's new state here."""

    def prepare(self, step: Json) -> None:
        """Do all that the step asks for before its plan."""
        ids = {address: resource.values.get("id") for address, resource in self.state.items()}
        for request in step.get("outside", ()):
            self._send_outside(*_with_ids(request, ids))
        for name, content in step.get("files", {}).items():
            (self._folder / name).write_text(content)
        self._forget([*step.get("forget", ()), *step.get("reimport", ())])
        self._blocks = merged(self._blocks, step.get("set", {}))
        self.write(_imports(step, ids))
        self._tofu.use(FIXTURES / step["module"] if "module" in step else self._folder)

    def write(self, imports: dict[str, str]) -> None:
        (self._folder / MODULE_FILE).write_text(module_json(self._blocks, imports))

    def _forget(self, addresses: list[str]) -> None:
        if not addresses:
            return
        self._tofu.run("state", "rm", *addresses)
        self.state = {address: resource for address, resource in self.state.items() if address not in addresses}


def _with_ids(request: list[object], ids: _IdsByAddress) -> list[Any]:
    """Replace each `${<address>}` in a request with that resource's id."""
    text = _ID_REFERENCE.sub(lambda reference: ids[reference["address"]] or "", json.dumps(request))
    return list(json.loads(text))


def _imports(step: Json, ids: _IdsByAddress) -> dict[str, str]:
    """Return the import id of each address that the step imports."""
    imports = {}
    for address, import_id in step.get("import", {}).items():
        referenced_address = import_id.removeprefix("${").removesuffix("}")
        imports[address] = ids.get(referenced_address) or import_id
    for address in step.get("reimport", ()):
        imports[address] = ids[address]
    return imports

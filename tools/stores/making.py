"""This module makes one fixture: a folder with the `state` that a release wrote, its replies, and `about.json`."""

import inspect
import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from stores import probes
from stores.caller import HistoryCaller
from stores.serving import DidNotStart, serving


class StoreRecipe(NamedTuple):
    """A recipe is a history, with the workspace file that its server starts from.

    The history makes its calls, then calls `copy_store`, and then sends the probes. Its docstring goes to `about.json`.
    """

    history: Callable[[HistoryCaller], None]
    workspace: Json | None = None
    flags: tuple[str, ...] = ()


def make_fixture(recipe: StoreRecipe, program: Path, release: str, folder: Path) -> Json:
    """Write the fixture to `folder`, and return what its `about.json` says."""
    with tempfile.TemporaryDirectory() as scratch_name:
        scratch = Path(scratch_name)
        fixture = scratch / "fixture"
        flags = list(recipe.flags)
        if recipe.workspace:
            (scratch / "workspace.json").write_text(json.dumps(recipe.workspace))
            flags += ["--workspace", "workspace.json"]
        with serving(program, scratch / "live", *flags) as environment:
            caller = HistoryCaller(environment, scratch / "live", fixture / "state")
            recipe.history(caller)

        description = " ".join((inspect.getdoc(recipe.history) or "").split())
        about = {"description": description, "release": release, **caller.notes}
        shutil.copytree(fixture / "state", scratch / "copy")
        try:
            about["lines_that_differ_after_restart"] = _note_restart(program, scratch / "copy", caller.probes)
        except DidNotStart as refusal:
            about["release_cannot_open_it"] = str(refusal)
        probes.write(fixture, caller.probes)
        (fixture / "about.json").write_text(json.dumps(about, indent=2) + "\n")
        shutil.copytree(fixture, folder)
    return about


def _note_restart(program: Path, state: Path, sent: list[Json]) -> list[int]:
    """Send the probes to the release, restarted. Note each other answer in its probe, and return those line numbers."""
    numbers = []
    with serving(program, state) as environment:
        for number, probe in enumerate(sent, start=1):
            answer = probes.send(environment["DATABRICKS_HOST"], probe)
            if answer != probes.live_answer(probe):
                probe["after_restart"] = answer._asdict()
                numbers.append(number)
    return numbers

"""This tool takes each module of `fixtures/trials` through its life on the official provider, and writes what held.

A trial applies the module, applies it again with its variable `updated` set if it has one, imports each resource into
a new state, and destroys it. Each apply must be followed by an empty plan. An output `import_ids` may give a resource's
id for the import, by its address, or null if the provider cannot import it. A `workspace.yaml` is used if there is one.
"""

import json
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from os import cpu_count
from pathlib import Path

import click

from fake_databricks import FakeDatabricks, SetupError, UnmetExpectation
from fake_databricks.core.json_objects import Json
from fake_databricks.host.commands import Commands
from recording.provider import official_provider
from served import route_of
from tofu_harness import Tofu
from tofu_harness.check.leftovers import held_by
from tofu_harness.tofu.state import Resource

FOLDER = Path(__file__).parents[1] / "fixtures/trials"
RESULT_FILE = "result.json"

StepsByType = dict[str, set[str]]


def recorded_results() -> list[Json]:
    return [json.loads(path.read_bytes()) for path in sorted(FOLDER.glob(f"*/{RESULT_FILE}"))]


def try_module(provider: str, folder: Path) -> Json:
    """Gives the provider that ran, the steps that held for each type, and the routes that were called."""
    workspace_file = folder / "workspace.yaml"
    with (
        FakeDatabricks(workspace_file if workspace_file.exists() else None, default_cloud="aws") as fake,
        Tofu(folder, fake, provider=provider) as tofu,
    ):
        tofu.apply()
        steps = {resource.type: {"applied", "re-planned empty"} for resource in tofu.state_file.resources().values()}
        if "updated" in tofu.declared_variables:
            plan = tofu.apply(variables={"updated": True})
            resources = tofu.state_file.resources()
            for change in plan.changes:
                if change.action == "update":
                    steps[resources[change.address].type].add("updated")
        resources = tofu.state_file.resources()
        data_sources = [name for mode, name in tofu.state_file.databricks_types() if mode == "data"]
        for resource, step in _import(tofu, fake, folder, provider):
            steps[resource.type].add(step)
        _destroy(tofu, fake, list(resources.values()), steps)

        types = {name: sorted(held) for name, held in steps.items() if name.startswith("databricks_")}
        types |= {f"data.{name}": ["read"] for name in data_sources}
        return {"provider": str(tofu.provider), "types": types, "routes": _routes_called(fake)}


def _routes_called(fake: FakeDatabricks) -> list[str]:
    answered = (call for call in fake.journal if call.status == HTTPStatus.OK and call.path.startswith("/api/"))
    return sorted({route for call in answered if (route := route_of(call.method, call.path))})


def _import(applied: Tofu, fake: FakeDatabricks, folder: Path, provider: str) -> list[tuple[Resource, str]]:
    """Plans the import of every resource into an empty state."""
    resources = applied.state_file.resources()
    given_ids = applied.outputs().get("import_ids", {})
    ids = {
        address: given_ids.get(address, resource.values.get("id"))
        for address, resource in resources.items()
        if resource.type.startswith("databricks_")
    }
    if unnamed := [address for address in ids if ids[address] is None and address not in given_ids]:
        raise SetupError(f"the output import_ids must give the id of {', '.join(unnamed)}")
    imports = [{"to": address, "id": str(import_id)} for address, import_id in ids.items() if import_id is not None]

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "module"))
        (copy / "imports.tf.json").write_text(json.dumps({"import": imports}))
        with Tofu(copy, fake, provider=provider, variables=applied.variables) as tofu:
            changed = {change.address for change in tofu.plan().changes if change.action != "no-op"}
    return [
        (resources[each["to"]], "imported with changes" if each["to"] in changed else "imported") for each in imports
    ]


def _destroy(tofu: Tofu, fake: FakeDatabricks, resources: list[Resource], steps: StepsByType) -> None:
    """What `check` would look for must be there before the destroy, and gone after it."""
    before = fake.account.inventory()
    tofu.destroy()
    after = fake.account.inventory()
    for resource in resources:
        items = set(held_by(resource))
        if items - before:
            raise UnmetExpectation(f"{resource.address} stands for {items - before}, which the fake never held")
        if items & after:
            raise UnmetExpectation(f"{resource.address} outlived the destroy: {items & after}")
        steps[resource.type].add("destroyed and gone" if items else "destroyed")


def _settle(provider: str, check: bool, folder: Path) -> str | None:
    """Runs one trial, and writes or compares its result. It gives the problem, if there is one."""
    try:
        text = json.dumps(try_module(provider, folder), indent=2, sort_keys=True) + "\n"
    except (SetupError, UnmetExpectation) as error:
        return f"{folder.name} failed: {error}"
    result_file = folder / RESULT_FILE
    if not check:
        result_file.write_text(text)
    elif not result_file.exists() or result_file.read_text() != text:
        return f"{folder.name} has another result than its {RESULT_FILE}"
    return None


@click.group(cls=Commands)
def main() -> None:
    """TOFU_HARNESS_PROVIDER may name the official provider's program; else tofu installs it."""


@main.command()
@click.option("--check", is_flag=True, help="Write nothing, and fail if a result would change.")
@click.argument("names", nargs=-1)
def run(check: bool, names: tuple[str, ...]) -> None:
    """Run the trials with these names, or else all."""
    provider = official_provider()
    folders = [FOLDER / name for name in names] or sorted(path for path in FOLDER.iterdir() if path.is_dir())
    with ThreadPoolExecutor(cpu_count()) as workers:
        problems = list(filter(None, workers.map(partial(_settle, provider, check), folders)))
    for problem in problems:
        click.echo(problem)
    click.echo(f"{len(folders) - len(problems)} of {len(folders)} trials held, on the official provider.")
    if problems:
        sys.exit(1)


if __name__ == "__main__":
    main()

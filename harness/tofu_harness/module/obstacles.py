"""This module finds all that stands in the way of applying a module here, and names it in one message."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from tofu_harness.module.configuration import (
    DATABRICKS,
    NO_SOURCE,
    OLD_SOURCE,
    PART_OF_TOFU,
    REMOTE_STATE,
    Configuration,
    short_source,
)
from tofu_harness.module.guards import HARMLESS_PROVIDERS
from tofu_harness.module.provider_references import missing_aliases
from tofu_harness.module.working_copy import WorkingCopy


def is_allowed(source: str, allowed_providers: Collection[str]) -> bool:
    """A provider may be named by its source, or by the last part of that."""
    return source in map(short_source, allowed_providers) or source.rpartition("/")[2] in allowed_providers


def provisioners_in(module: Configuration) -> Iterator[tuple[str, str]]:
    """Yields what has each provisioner, and its kind."""
    for block in (*module.blocks("resource", 2), *module.blocks("removed")):
        for provisioner in block.blocks("provisioner", 1):
            yield ".".join(block.labels) or "a removed block", provisioner.labels[0]


def dangers_in(
    copy: WorkingCopy, stood_in: Collection[str], allowed_providers: Collection[str], allow_provisioners: bool
) -> list[str]:
    """Names what could touch something real. Tofu must not plan a copy that has any of it."""
    dangers = []
    safe = {DATABRICKS, *HARMLESS_PROVIDERS, *stood_in}
    for module in copy.modules.values():
        for source in module.providers():
            if source == NO_SOURCE or (source == OLD_SOURCE and not is_allowed(source, allowed_providers)):
                dangers.append(f'{module.shown}: required_providers must give databricks the source "{DATABRICKS}"')
            elif source not in safe and not is_allowed(source, allowed_providers):
                safe.add(source)  # Once is enough.
                dangers.append(
                    f"{module.shown}: the provider {source} could touch something real, and a check applies and "
                    f"destroys. To run it all the same, pass --allow-provider {source}"
                )
        for use in module.provider_uses():
            if use.type.name == REMOTE_STATE and (use.provider in PART_OF_TOFU or use.provider not in stood_in):
                address = ".".join(use.declaration.labels)
                dangers.append(f"{module.shown}: data.{address} is refused: it would read real state")
        for owner, kind in () if allow_provisioners else provisioners_in(module):
            dangers.append(
                f"{module.shown}: {owner} has a {kind} provisioner, which could touch something real. "
                "To run it all the same, pass --allow-provisioners"
            )
    return list(dict.fromkeys(dangers))


def lacks_in(copy: WorkingCopy, given_variables: Collection[str]) -> list[str]:
    """Names what only a caller can give."""
    lacks = []
    shown = copy.root.shown
    if names := [name for name in copy.root.required_variables() if name not in given_variables]:
        lacks.append(f"{shown}: No value for required variable: {', '.join(names)}. Give it with --var or --var-file")
    if aliases := missing_aliases(copy):
        lacks.append(f"{shown}: only a calling module has a provider block for {', '.join(aliases)}")
    return lacks


def describe(obstacles: Sequence[str], module: Path) -> str:
    if len(obstacles) == 1:
        return obstacles[0]
    items = ("- " + obstacle.replace("\n", "\n  ") for obstacle in obstacles)
    return "\n".join([f"{module} has {len(obstacles)} obstacles:", *items])


def offer_to_assume(module: Path, assumptions: Path | None) -> str:
    """`assumptions` is the folder from which the module already has some."""
    path = shlex.quote(str(module))
    if assumptions:
        return (
            f"Nothing is invented beyond what {assumptions} says, unless you pass --assume. "
            f"`tofu-harness init {path}` shows what it lacks."
        )
    return (
        f"To check the module as it stands, touching nothing real, run `tofu-harness check --assume {path}`. "
        f"`tofu-harness init {path}` writes down what that assumes."
    )

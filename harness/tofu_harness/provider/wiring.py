"""Gives a working copy its providers: a private mirror of links, and the built-in provider if it runs."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tofu_harness.errors import CheckFailed
from tofu_harness.provider import packages
from tofu_harness.provider.choice import HOW_TO_GET_OFFICIAL, Provider, choose
from tofu_harness.provider.versions import allows
from tofu_harness.tofu.configuration import DATABRICKS
from tofu_harness.tofu.toolchain import Tool
from tofu_harness.tofu.working_copy import WorkingCopy, locked_versions


class Wiring(NamedTuple):
    provider: Provider
    mirror: Path
    environment: dict[str, str]
    warnings: list[str]


@contextmanager
def wire(
    copy: WorkingCopy, setting: str | os.PathLike[str] | None, tool: Tool, environment: Mapping[str, str], scratch: Path
) -> Iterator[Wiring]:
    needed, locked = copy.providers(), locked_versions(copy.root)
    constraints = needed.pop(DATABRICKS, [])
    provider = choose(setting, tool, constraints + ([locked[DATABRICKS]] if DATABRICKS in locked else []))
    mirror, warnings, unlocked = scratch / "mirror", [], set()
    mirror.mkdir()
    if package := provider.installable():
        package.link_into(mirror)
    if not provider.package:
        unlocked.add(DATABRICKS)
        if not allows(constraints, provider.version):
            warnings.append(
                f"{copy.root.shown} asks for the provider {', '.join(constraints)}; {provider} runs instead"
            )
            copy.edit(lambda module: module.drop_version_constraints(DATABRICKS))
    for source, wanted in needed.items():
        pinned = wanted + ([locked[source]] if source in locked else [])
        if not (package := packages.on_this_machine(source, pinned)) and (
            package := packages.from_conda_forge(source, wanted)
        ):
            unlocked.add(source)
        (package or packages.install(source, pinned, tool)).link_into(mirror)
    copy.unlock(unlocked)
    if provider.kind == "official":
        yield Wiring(provider, mirror, {}, warnings)
        return
    from tofu_harness.provider.builtin.server import serving  # gRPC loads only when the built-in provider runs.

    _refuse_missing_types(copy)
    with serving(copy.folder, environment) as reattach:
        yield Wiring(provider, mirror, reattach, warnings)


def _refuse_missing_types(copy: WorkingCopy) -> None:
    from tofu_harness.provider.builtin.resources import DATA_SOURCES, RESOURCES

    missing = {
        ("data." if mode == "data" else "") + block.labels[0]
        for module in copy.modules.values()
        for mode, block, source in module.uses()
        if source == DATABRICKS and block.labels[0] not in (DATA_SOURCES if mode == "data" else RESOURCES)
    }
    if missing:
        raise CheckFailed(f"the built-in provider does not have {', '.join(sorted(missing))}. {HOW_TO_GET_OFFICIAL}")

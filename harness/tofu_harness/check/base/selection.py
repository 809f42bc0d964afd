"""This module chooses the deployments that `check --base` checks, and gives each of them its base."""

import filecmp
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fake_databricks import SetupError
from tofu_harness.check.base.change import Fate, RepositoryChange
from tofu_harness.check.base.reach import Reach
from tofu_harness.check.base.snapshot import Snapshot
from tofu_harness.check.options import CheckOptions
from tofu_harness.check.versions import Base, Version, read_version, require_declared
from tofu_harness.module.places import as_typed
from tofu_harness.tofu.toolchain import Tool


class Selection(NamedTuple):
    """These are the deployments that a command line names."""

    to_check: list[Version]
    skipped: list[Version]
    """The change does not reach these."""


def select(
    ref: str,
    paths: Sequence[Path],
    expect: Sequence[str],
    variables: Mapping[str, str],
    options: CheckOptions,
    tool: Tool,
    scratch: Path,
) -> Selection:
    """The base is written into `scratch`, which must last until the checks have ended."""
    if not options.each and len(paths) > 1:
        raise SetupError("with --base, give one PATH, whose earlier version git has, or add --each")
    if len(expect) > 1 or (expect and options.each):
        raise SetupError("with --base, one --expect gives the counts of the change, and --each takes none")
    change = RepositoryChange(ref, paths, scratch)
    if options.each:
        fates = list(dict.fromkeys(fate for path in paths for fate in change.fates_under(path)))
        skipped = _not_reached(change, fates, options, variables)
    else:
        fates = [change.fate_at(paths[0])]
        skipped = set()
    typed = {path.resolve(): path for path in paths}
    counts = expect[0] if expect else None
    selection = Selection([], [])
    old_and_new = []
    for fate in fates:
        path = typed.get(fate.path) or as_typed(fate.path)
        version = read_version(path, counts, variables, tool, is_lenient=options.each or fate.is_deleted)
        base = _base_of(change, fate, variables, options.var_files, tool)
        old_and_new += [version, base.version] if base.version else [version]
        (selection.skipped if fate in skipped else selection.to_check).append(version._replace(base=base))
    require_declared(variables, old_and_new)
    return selection


def _not_reached(
    change: RepositoryChange, fates: Sequence[Fate], options: CheckOptions, variables: Mapping[str, str]
) -> set[Fate]:
    for file in filter(None, (*options.var_files, options.workspace)):
        if file.resolve() in change.snapshot.changed or file.resolve() != change.snapshot.resolve(file):
            return set()
    given = [*variables.values(), *(file.read_text(errors="replace") for file in options.var_files)]
    given += [value for name, value in os.environ.items() if name.startswith("TF_VAR_")]
    reach = Reach(change.checkout, change.snapshot.changed, change.snapshot.ignored)
    in_place = (fate for fate in fates if fate.path == fate.old_path and not fate.is_deleted)
    return {fate for fate in in_place if not reach.includes(fate.path, given)}


def _base_of(
    change: RepositoryChange, fate: Fate, variables: Mapping[str, str], var_files: Sequence[Path], tool: Tool
) -> Base:
    snapshot = change.snapshot
    if not fate.old_path:
        return Base(change.ref, change.commit, snapshot.prefix)
    if not fate.is_deleted:
        snapshot.lend(fate.old_path, fate.path)
    return Base(
        change.ref,
        change.commit,
        snapshot.prefix,
        version=read_version(snapshot.place(fate.old_path), None, variables, tool, is_lenient=True),
        moved_from=as_typed(fate.old_path) if fate.old_path != fate.path else None,
        is_deleted=fate.is_deleted,
        old_var_files=_changed_var_files(snapshot, fate.old_path, fate.path, var_files),
    )


def _changed_var_files(snapshot: Snapshot, old: Path, new: Path, var_files: Sequence[Path]) -> dict[Path, Path]:
    """A file in a module's folder moves with the module. One that the revision lacks serves both versions."""
    changed = {}
    for file in var_files:
        old_file = snapshot.place(snapshot.resolve(file))
        if not old_file.is_file() and file.resolve().is_relative_to(new):
            old_file = snapshot.place(old / file.resolve().relative_to(new))
        if old_file.is_file() and not filecmp.cmp(old_file, file, shallow=False):
            changed[file] = old_file
    return changed

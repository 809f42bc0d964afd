"""This module pairs each deployment of the working tree with what it was at the base."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fake_databricks import SetupError
from tofu_harness.check.base.moves import find_moves
from tofu_harness.check.base.reach import Reach
from tofu_harness.check.base.repository import Repository
from tofu_harness.check.base.snapshot import Snapshot
from tofu_harness.check.discovery import deployments_under, is_checkable, modules_under
from tofu_harness.check.options import CheckOptions
from tofu_harness.check.versions import Base, Version, read_version, require_declared
from tofu_harness.contract.reader import FILE_NAMES
from tofu_harness.module.places import as_typed
from tofu_harness.tofu.toolchain import Tool


class _Pair(NamedTuple):
    """These are a deployment's real paths at the base and in the working tree. One of them may be missing."""

    old: Path | None
    new: Path | None

    @property
    def latest(self) -> Path:
        latest = self.new or self.old
        assert latest
        return latest


class Selection(NamedTuple):
    """These are the deployments that a command line names."""

    to_check: list[Version]
    skipped: Sequence[Version] = ()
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
    if len(expect) > (0 if options.each else 1):
        raise SetupError("with --base, one --expect gives the counts of the change, and --each takes none")
    change = _Change(ref, paths, scratch)
    pairs = dict.fromkeys(pair for path in paths for pair in change.pairs_for(path, searches=options.each))
    typed = {path.resolve(): path for path in paths}
    versions = {}
    for pair in pairs:
        path = typed.get(pair.latest) or as_typed(pair.latest)
        counts = expect[0] if expect else None
        version = read_version(path, counts, variables, tool, is_lenient=options.each or not pair.new)
        versions[pair] = version._replace(base=change.base_of(pair, variables, tool))
    bases = [version.base.version for version in versions.values() if version.base and version.base.version]
    require_declared(variables, [*versions.values(), *bases])
    reached = {pair for pair in pairs if not options.each or change.reaches(pair, options, variables)}
    return Selection(
        to_check=[version for pair, version in versions.items() if pair in reached],
        skipped=[version for pair, version in versions.items() if pair not in reached],
    )


class _Change:
    """A change is the difference between a revision and the working tree of the repository that holds the paths."""

    def __init__(self, ref: str, paths: Sequence[Path], scratch: Path) -> None:
        self._repository = Repository.around(paths[0])
        for path in paths[1:]:
            if Repository.around(path).root != self._repository.root:
                raise SetupError(f"--base: {paths[0]} and {path} are not in the same git checkout")
        self._ref = ref
        self._commit = self._repository.commit_of(ref)
        self._snapshot = Snapshot(self._repository, self._commit, scratch)

    @cached_property
    def _changed(self) -> set[Path]:
        return self._repository.changed_since(self._commit)

    @cached_property
    def _moves(self) -> dict[Path, Path]:
        """Maps the new folder of each module that has moved to its old one."""
        snapshot = self._snapshot
        before = set(map(snapshot.real, modules_under(snapshot.place(self._repository.root))))
        now = set(modules_under(self._repository.root, snapshot.ignored))
        moves = find_moves(map(snapshot.place, before - now), now - before)
        return {new: snapshot.real(old) for new, old in moves.items()}

    def pairs_for(self, path: Path, *, searches: bool) -> list[_Pair]:
        real = path.resolve()
        if real.name.lower() in FILE_NAMES:
            real = real.parent
        found = sorted(set(self._deployments_under(real))) if searches else []
        if not found and not is_checkable(real) and not is_checkable(self._snapshot.place(real)):
            raise SetupError(f"{path}: no module or contract is there, in the working tree or at {self._ref}")
        return [self._pair_of(each) for each in found or [real]]

    def _deployments_under(self, folder: Path) -> Iterator[Path]:
        """One that only the change has turned into a child module was still deployed by itself."""
        yield from deployments_under(folder, self._snapshot.ignored)
        yield from map(self._snapshot.real, deployments_under(self._snapshot.place(folder)))

    def _pair_of(self, path: Path) -> _Pair:
        was_there = is_checkable(self._snapshot.place(path))
        if is_checkable(path):
            return _Pair(path if was_there else self._moves.get(path), path)
        return _Pair(path, next((new for new, old in self._moves.items() if old == path), None))

    def base_of(self, pair: _Pair, variables: Mapping[str, str], tool: Tool) -> Base:
        base = Base(self._ref, self._commit, self._snapshot.prefix, is_deleted=not pair.new)
        if not pair.old:
            return base
        if pair.new:
            self._snapshot.align_assumptions(pair.old, pair.new)
        version = read_version(self._snapshot.place(pair.old), None, variables, tool, is_lenient=True)
        return base._replace(version=version, moved_from=as_typed(pair.old) if pair.old != pair.latest else None)

    def reaches(self, pair: _Pair, options: CheckOptions, variables: Mapping[str, str]) -> bool:
        if not pair.new:  # A sparse checkout lacks folders that are not deleted.
            return any(path.is_relative_to(pair.latest) for path in self._changed)
        given_files = [file.resolve() for file in (*options.var_files, options.workspace) if file]
        if pair.old != pair.new or not self._changed.isdisjoint(given_files):
            return True
        given = [*variables.values(), *(file.read_text(errors="replace") for file in options.var_files)]
        return Reach(self._repository.root, self._changed, self._snapshot.ignored).includes(pair.new, given)

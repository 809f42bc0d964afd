"""A module and all of its children, copied and guarded."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from fake_databricks.core.errors import SetupError
from tofu_harness.module import hcl
from tofu_harness.module.configuration import DATABRICKS, Configuration, TypeName, config_files, short_source
from tofu_harness.module.shadow import Shadow

LOCK_FILE = ".terraform.lock.hcl"


def module_folder(path: str | os.PathLike[str]) -> Path:
    folder = Path(path)
    if not folder.is_dir():
        raise SetupError(
            f"{folder}: "
            + ("neither a module's folder nor a contract" if folder.exists() else "no such file or folder")
        )
    if not config_files(folder):
        raise SetupError(f"{folder}: holds no .tf, .tf.json or .tofu file, and no contract.fluid.yaml")
    return folder.resolve()


class WorkingCopy:
    """`guard` is given each module before tofu reads it, and may refuse it or edit it."""

    def __init__(
        self, source: Path, scratch: Path, guard: Callable[[Configuration], None], shown: Path | None = None
    ) -> None:
        self._shadow = Shadow(scratch / "tree")
        self._guard = guard
        self.modules: dict[Path, Configuration] = {}
        self.root = self._add(self._shadow.place(source), shown)
        self.folder = self.root.folder

    def _add(self, place: Path, shown: Path | None = None) -> Configuration:
        folder = self._shadow.copy(place)
        if folder not in self.modules:
            module = self.modules[folder] = Configuration(folder, shown or self._shadow.shown(folder))
            self._guard(module)
            module.save()
            for source in filter(_is_local, module.child_sources()):
                child = Path(os.path.normpath(folder / source))
                if not child.is_relative_to(self._shadow.root) or not child.is_dir():
                    raise SetupError(f"{module.shown}: the child module {source} does not exist")
                self._add(child)
        return self.modules[folder]

    @property
    def needs_download(self) -> bool:
        return any(not _is_local(source) for module in self.modules.values() for source in module.child_sources())

    def add_downloaded(self) -> None:
        """Guards what `tofu get` has brought."""
        for record in json.loads((self.folder / ".terraform/modules/modules.json").read_bytes())["Modules"]:
            place = Path(os.path.normpath(self.folder / record["Dir"]))
            if not place.is_relative_to(self._shadow.root):
                raise SetupError(
                    f"the module {record['Key']} lies outside the copy: give it a literal, relative source"
                )
            self._add(place, Path(record["Source"] or "."))

    def providers(self) -> dict[str, list[str]]:
        needed: dict[str, list[str]] = {}
        for module in self.modules.values():
            for source, constraints in module.providers().items():
                needed.setdefault(source, []).extend(constraints)
        return needed

    def databricks_types(self) -> set[TypeName]:
        uses = (use for module in self.modules.values() for use in module.uses())
        return {TypeName(mode, block.labels[0]) for mode, block, source in uses if source == DATABRICKS}

    def edit(self, change: Callable[[Configuration], None]) -> None:
        for module in self.modules.values():
            change(module)
            module.save()

    def unlock(self, sources: set[str]) -> None:
        """Takes providers out of the copy's lock file, whose hashes are those of other builds."""
        if (path := self.folder / LOCK_FILE).exists():
            lock = hcl.parse(path, self.root.shown / LOCK_FILE)
            for block in lock.blocks("provider", 1):
                if short_source(block.labels[0]) in sources:
                    block.erase()
            path.write_bytes(lock.file_content())


def locked_versions(module: Configuration) -> dict[str, str]:
    if not (path := module.folder / LOCK_FILE).exists():
        return {}
    entries = hcl.parse(path, module.shown / LOCK_FILE).blocks("provider", 1)
    return {short_source(block.labels[0]): str(block.value("version")) for block in entries}


def _is_local(source: str) -> bool:
    return source.startswith(("./", "../")) and "${" not in source

"""This module copies a module and all of its children, and guards each before tofu reads it."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.module import hcl
from tofu_harness.module.configuration import DATABRICKS, Configuration, TypeName, config_files, short_source
from tofu_harness.module.expressions import Body
from tofu_harness.module.requirements import LOCK_FILE, Requirements, requirements_of
from tofu_harness.module.shadow import Shadow

_TOFUS_OWN_FILES = (
    ".terraform",
    ".terraform.tfstate.lock.info",
    "errored.tfstate",
    "terraform.tfstate",
    "terraform.tfstate.backup",
    "terraform.tfstate.d",
)
"""Tofu would read or write these in the folder that it runs in, so the user's own are kept away from it."""
_TEST_FILES = "*.t*test.*"
"""This matches `.tftest.hcl`, `.tofutest.hcl` and their JSON forms."""
_CREDENTIALS_IN_A_SOURCE = re.compile(r"(?<=://)[^/]*@|\?.*")
_MODULE_MANIFEST = ".terraform/modules/modules.json"


def module_folder(path: str | os.PathLike[str]) -> Path:
    folder = Path(path)
    if not folder.exists():
        raise SetupError(f"{folder}: no such file or folder")
    if not folder.is_dir():
        raise SetupError(f"{folder}: neither a module's folder nor a contract")
    if not config_files(folder):
        raise SetupError(f"{folder}: holds no .tf, .tf.json or .tofu file, and no contract.fluid.yaml")
    return folder.resolve()


class ModuleCall(NamedTuple):
    """A module call is a `module` block, with any blocks that override it."""

    parent: Configuration
    bodies: list[Body]
    child: Configuration


class WorkingCopy:
    """A working copy is where tofu runs. `guard` is given each module first, and may refuse it or edit it."""

    def __init__(
        self,
        source: Path,
        shadow: Shadow,
        guard: Callable[[Configuration], None],
        *,
        shown: Path | None = None,
        reads_tofu_files: bool,
    ) -> None:
        self.source = source
        self.shadow = shadow
        self._guard = guard
        self._reads_tofu_files = reads_tofu_files
        self._has_backend = False
        self.modules: dict[Path, Configuration] = {}
        self._found_by_get: dict[str, Configuration] = {}
        self.folder = shadow.open_way_to(shadow.place(source))
        shadow.copy(self.folder, leave_out=_TOFUS_OWN_FILES)
        self.root = self._add(self.folder, shown)
        if not self.root.files:
            raise SetupError(f"{self.root.shown}: holds only .tofu files, which need OpenTofu 1.8 or later")

    def _add(self, folder: Path, shown: Path | None = None) -> Configuration:
        folder = self.shadow.open_way_to(folder)
        if folder in self.modules:
            return self.modules[folder]
        self.shadow.copy(folder)
        module = Configuration(folder, shown or self.shadow.shown(folder), reads_tofu_files=self._reads_tofu_files)
        self.modules[folder] = module
        for path in config_files(folder):
            if path not in module.files:
                path.unlink()  # It has not been guarded, so no version of tofu may find it.
        self._guard(module)
        module.save()
        for source in module.child_sources():
            if _is_local(source):
                self._add(self._local_child(module, source))
        return module

    def _local_child(self, parent: Configuration, source: str) -> Path:
        child = Path(os.path.normpath(parent.folder / source))
        if not child.is_relative_to(self.shadow.root) or not child.is_dir():
            raise SetupError(f"{parent.shown}: the child module {source} does not exist")
        return child

    @property
    def needs_get(self) -> bool:
        """Whether a child is remote or has a computed source, so that only `tofu get` can find it."""
        return any(not _is_local(source) for module in self.modules.values() for source in module.child_sources())

    @property
    def has_test_files(self) -> bool:
        """Whether `tofu test` would find a file in the places where it looks by default."""
        return any(any(folder.glob(_TEST_FILES)) for folder in (self.folder, self.folder / "tests"))

    def add_what_get_found(self) -> None:
        """Copies and guards each module that `tofu get` has listed, and points tofu at those copies."""
        manifest_path = self.folder / _MODULE_MANIFEST
        manifest = json.loads(manifest_path.read_bytes())
        by_key = {"": self.root}
        records = [record for record in manifest["Modules"] if record["Key"]]
        for record in sorted(records, key=lambda record: record["Key"].count(".")):
            key = record["Key"]
            if _is_local(record["Source"]):
                # Tofu has followed the shadow's links, so its own record may name the user's real folder.
                parent = by_key[key.rpartition(".")[0]]
                by_key[key] = self._add(self._local_child(parent, record["Source"]))
            else:
                by_key[key] = self._add(self._download_folder(key, record["Dir"]), shown_source(record["Source"]))
            record["Dir"] = os.path.relpath(by_key[key].folder, self.folder)
        manifest_path.write_text(json.dumps(manifest), encoding="utf-8")
        self._found_by_get = by_key

    def child(self, parent: Configuration, calls: Sequence[str]) -> Configuration | None:
        """`calls` are the names of the `module` blocks on the way from the root. The last one is in `parent`."""
        if self._found_by_get:
            return self._found_by_get.get(".".join(calls))
        source = parent.sources_by_call().get(calls[-1], "")
        return self.modules.get(self._local_child(parent, source).resolve()) if _is_local(source) else None

    def calls(self) -> list[ModuleCall]:
        """Returns each call once, a parent's before its child's. A child that has not been fetched is left out."""
        calls = []
        paths: dict[Path, tuple[str, ...]] = {self.root.folder: ()}
        parents = [self.root]
        for parent in parents:  # The list grows as children are found.
            for name in parent.sources_by_call():
                path = (*paths[parent.folder], name)
                if child := self.child(parent, path):
                    bodies = [body for body in parent.bodies("module", 1) if body.labels == (name,)]
                    calls.append(ModuleCall(parent, bodies, child))
                    if paths.setdefault(child.folder, path) == path:
                        parents.append(child)
        return calls

    def _download_folder(self, key: str, recorded: str) -> Path:
        folder = Path(os.path.normpath(self.folder / recorded))
        if not folder.is_relative_to(self.shadow.root):
            raise SetupError(f"the module {key} lies outside the copy: give it a relative source")
        return folder

    def requirements(self, also: Iterable[str]) -> Requirements:
        children = [module for module in self.modules.values() if module is not self.root]
        return requirements_of(self.root, children, also)

    def databricks_types(self) -> set[TypeName]:
        uses = (use for module in self.modules.values() for use in module.provider_uses())
        return {use.type for use in uses if use.provider == DATABRICKS}

    def edit(self, change: Callable[[Configuration], None]) -> None:
        for module in self.modules.values():
            change(module)
            module.save()

    def add_local_backend(self, state_path: Path) -> None:
        """The block goes into a file that is there already, since `fileset` would list a new one."""
        if self._has_backend:
            return
        self._has_backend = True
        first_file = next(iter(self.root.files.values()))
        first_file.add_local_backend(state_path)
        self.root.save()

    def unlock(self, sources: Collection[str]) -> None:
        """Takes providers out of the copy's lock file, whose hashes are those of other builds."""
        path = self.folder / LOCK_FILE
        if not path.exists():
            return
        lock = hcl.parse(path, self.root.shown / LOCK_FILE)
        for block in lock.blocks("provider", 1):
            if short_source(block.labels[0]) in sources:
                block.erase()
        path.write_bytes(lock.file_content())


def shown_source(source: str) -> Path:
    """Gives what reports call a remote module's folder. Its URL's user and query may hold a credential."""
    return Path(_CREDENTIALS_IN_A_SOURCE.sub("", source).removeprefix("file://"))


def _is_local(source: str) -> bool:
    return source.startswith(("./", "../")) and "${" not in source

"""What a module's files say about providers, variables and anything that could reach outside."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tofu_harness.module import hcl
from tofu_harness.module.hcl import Block

DATABRICKS = "databricks/databricks"
REGISTRY_HOSTS = ("registry.opentofu.org", "registry.terraform.io")
SUFFIXES = (".tf", ".tf.json", ".tofu", ".tofu.json")


class TypeName(NamedTuple):
    mode: str
    """`resource` or `data`."""
    name: str


def config_files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.iterdir() if path.name.endswith(SUFFIXES) and path.name[0] != "." and path.is_file()
    )


def short_source(source: str) -> str:
    """A provider's address without either tool's default host."""
    parts = source.lower().split("/")
    parts = parts[1:] if parts[0] in REGISTRY_HOSTS else parts
    return "/".join(["hashicorp", *parts] if len(parts) == 1 else parts)


class Configuration:
    """One module. `shown` is where the user keeps it, if `folder` is a copy."""

    def __init__(self, folder: Path, shown: Path | None = None) -> None:
        self.folder = folder
        self.shown = shown or folder
        self._files = {path: hcl.parse(path, self.shown / path.name) for path in config_files(folder)}
        self.sources: dict[str, str] = {}
        """Provider addresses by local name."""
        for listing, name in self._requirements():
            wanted = listing.value(name)
            self.sources[name] = short_source(str(wanted.get("source", name)) if isinstance(wanted, dict) else name)

    def blocks(self, kind: str, labels: int = 0) -> list[Block]:
        return [block for file in self._files.values() for block in file.blocks(kind, labels)]

    def _requirements(self) -> Iterator[tuple[Block, str]]:
        for settings in self.blocks("terraform"):
            for listing in settings.blocks("required_providers"):
                yield from ((listing, name) for name in listing.names())

    def source_of(self, local_name: str) -> str:
        return self.sources.get(local_name) or short_source(local_name)

    def uses(self) -> Iterator[tuple[str, Block, str]]:
        """Each resource and data source: its mode, its block and its provider's address."""
        found = [
            (mode, block) for mode in ("resource", "data", "ephemeral", "action") for block in self.blocks(mode, 2)
        ]
        found += [("data", block) for check in self.blocks("check", 1) for block in check.blocks("data", 2)]
        for mode, block in found:
            named = str(block.value("provider") or block.labels[0].partition("_")[0])
            yield mode, block, self.source_of(named.strip("${}").partition(".")[0])

    def providers(self) -> dict[str, list[str]]:
        """The address of every provider that it needs, with its version constraints."""
        needed: dict[str, list[str]] = {source: [] for _, _, source in self.uses()}
        versions = [(block.labels[0], block.value("version")) for block in self.blocks("provider", 1)]
        for listing, name in self._requirements():
            wanted = listing.value(name)
            versions.append((name, wanted.get("version") if isinstance(wanted, dict) else wanted))
        for name, version in versions:
            needed.setdefault(self.source_of(name), []).extend([str(version)] if version else [])
        return {
            source: wanted
            for source, wanted in needed.items()
            if source not in ("hashicorp/terraform", "terraform.io/builtin/terraform")
        }

    def databricks_blocks(self) -> list[Block]:
        return [block for block in self.blocks("provider", 1) if self.source_of(block.labels[0]) == DATABRICKS]

    def drop_version_constraints(self, source: str) -> None:
        for listing, name in self._requirements():
            if self.source_of(name) == source:
                listing.remove(name, "version")

    def variables(self) -> set[str]:
        return {block.labels[0] for block in self.blocks("variable", 1)}

    def child_sources(self) -> list[str]:
        return [str(block.value("source") or "") for block in self.blocks("module", 1)]

    def save(self) -> None:
        for path, file in self._files.items():
            path.unlink()  # Never write through a link.
            path.write_bytes(file.file_content())

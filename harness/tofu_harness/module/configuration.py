"""This module reads what one module's files say about providers, variables and child modules."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.module import hcl
from tofu_harness.module.block import AttributeValue, Block
from tofu_harness.module.expressions import Body
from tofu_harness.module.native_syntax import parse_native

DATABRICKS = "databricks/databricks"
REGISTRY_HOSTS = ("registry.opentofu.org", "registry.terraform.io")
SUFFIXES = (".tf", ".tf.json", ".tofu", ".tofu.json")
OLD_SOURCE = "databrickslabs/databricks"
NO_SOURCE = "hashicorp/databricks"
"""This is what tofu takes a provider named `databricks` for, if it is given no source."""
REMOTE_STATE = "terraform_remote_state"
PART_OF_TOFU = ("hashicorp/terraform", "terraform.io/builtin/terraform")
_MODES_WITH_A_PROVIDER = ("resource", "data", "ephemeral", "action")
_PROVIDER_FUNCTION = re.compile(r"\bprovider::([\w-]+)::")
_PRIMITIVE_TYPES = ("string", "number", "bool")


class TypeName(NamedTuple):
    """A type name is a provider's type of resource or of data source."""

    mode: str
    """This is the kind of block that uses the type, such as `resource` or `data`."""
    name: str


class Declaration(NamedTuple):
    """A declaration is a labelled block, followed by the blocks of override files that have the same labels."""

    labels: tuple[str, ...]
    blocks: list[Block]

    def value(self, name: str) -> AttributeValue | None:
        """The last block that sets the attribute decides it."""
        for block in reversed(self.blocks):
            if (value := block.value(name)) is not None:
                return value
        return None


class ProviderUse(NamedTuple):
    """A provider use is a resource or a data source, with the address of the provider that serves it."""

    type: TypeName
    declaration: Declaration
    provider: str
    reference: str
    """This names the provider's block within the module, such as `databricks` or `databricks.prod`."""


def config_files(folder: Path) -> list[Path]:
    """Returns the files that either tool might read as configuration."""
    named = [path for path in folder.iterdir() if path.name.endswith(SUFFIXES) and not path.name.startswith(".")]
    return sorted(path for path in named if path.is_file())


def files_in_effect(folder: Path, *, reads_tofu_files: bool) -> list[Path]:
    """Returns the files that the tool reads, in its order: override files come last.

    OpenTofu reads `x.tofu` in place of `x.tf`. Terraform ignores `.tofu` files.
    """
    paths = config_files(folder)
    tofu_files = [path for path in paths if path.name.endswith((".tofu", ".tofu.json"))]
    ignored = [_tf_twin(path) for path in tofu_files] if reads_tofu_files else tofu_files
    return sorted((path for path in paths if path not in ignored), key=_is_override)


def _tf_twin(tofu_file: Path) -> Path:
    stem, _, rest = tofu_file.name.rpartition(".tofu")
    return tofu_file.with_name(f"{stem}.tf{rest}")


def _is_override(path: Path) -> bool:
    stem = Path(path.name.removesuffix(".json")).stem
    return stem == "override" or stem.endswith("_override")


def short_source(source: str) -> str:
    """Returns a provider's address without either tool's default host."""
    parts = source.lower().split("/")
    if parts[0] in REGISTRY_HOSTS:
        parts = parts[1:]
    if len(parts) == 1:
        parts = ["hashicorp", *parts]
    return "/".join(parts)


def _declarations(blocks: Iterable[Block]) -> list[Declaration]:
    by_labels: dict[tuple[str, ...], list[Block]] = {}
    for block in blocks:
        by_labels.setdefault(block.labels, []).append(block)
    return [Declaration(labels, same) for labels, same in by_labels.items()]


class Configuration:
    """A configuration is the files of one module. `shown` is where the user keeps it, if `folder` is a copy."""

    def __init__(self, folder: Path, shown: Path | None = None, *, reads_tofu_files: bool = True) -> None:
        self.folder = folder
        self.shown = shown or folder
        paths = files_in_effect(folder, reads_tofu_files=reads_tofu_files)
        self.files = {path: hcl.parse(path, self.shown / path.name) for path in paths}
        self._sources = self._read_sources()
        self._bodies: dict[str, list[Body]] = {}

    def _read_sources(self) -> dict[str, str]:
        sources = {}
        for name, requirement in self._requirements().items():
            source = requirement.get("source", name) if isinstance(requirement, dict) else name
            sources[name] = short_source(str(source))
        return sources

    def add_file(self, name: str, text: str) -> None:
        """Adds a file of the harness's own to a copy. An override file wins over all that are there."""
        path = self.folder / name
        last_override = max((each.name for each in self.files if _is_override(each)), default="")
        if _is_override(path) and last_override >= name:
            path = self.folder / f"{last_override}.{name}"  # Tofu applies them in the order of their names.
        if path in self.files or path.with_suffix(".tofu") in self.files:
            raise SetupError(f"{self.shown / name}: the harness needs this name for a file of its own")
        self.files[path] = parse_native(text.encode(), self.shown / path.name)
        self._sources = self._read_sources()

    def bodies(self, kind: str, labels: int = 0) -> list[Body]:
        """Returns what the blocks of a kind said when they were first asked for."""
        if kind not in self._bodies:
            self._bodies[kind] = [block.body() for block in self.blocks(kind, labels)]
        return self._bodies[kind]

    def blocks(self, kind: str, labels: int = 0) -> list[Block]:
        return [block for file in self.files.values() for block in file.blocks(kind, labels)]

    def _requirement_blocks(self) -> list[Block]:
        return [block for settings in self.blocks("terraform") for block in settings.blocks("required_providers")]

    def _requirements(self) -> dict[str, AttributeValue | None]:
        """An override file replaces a provider's whole entry, and such files come last."""
        return {name: block.value(name) for block in self._requirement_blocks() for name in block.names()}

    def source_of(self, local_name: str) -> str:
        return self._sources.get(local_name) or short_source(local_name)

    def provider_uses(self) -> Iterator[ProviderUse]:
        for mode in _MODES_WITH_A_PROVIDER:
            for declaration in _declarations(self.blocks(mode, 2)):
                yield self._use(mode, declaration)
        for check in self.blocks("check", 1):
            for declaration in _declarations(check.blocks("data", 2)):
                yield self._use("data", declaration)

    def _use(self, mode: str, declaration: Declaration) -> ProviderUse:
        type_name = declaration.labels[0]
        reference = str(declaration.value("provider") or type_name.partition("_")[0])
        reference = reference.strip("${}").partition("[")[0]
        local_name = reference.partition(".")[0]
        return ProviderUse(TypeName(mode, type_name), declaration, self.source_of(local_name), reference)

    def providers(self) -> dict[str, list[str]]:
        """Returns the address of every provider that the module needs, with its version constraints."""
        versions = [(block.labels[0], block.value("version")) for block in self.blocks("provider", 1)]
        for name, requirement in self._requirements().items():
            # An old module gives the version alone, in place of an object.
            version = requirement.get("version") if isinstance(requirement, dict) else requirement
            versions.append((name, version))
        needed: dict[str, list[str]] = {use.provider: [] for use in self.provider_uses()}
        for name, version in versions:
            constraints = needed.setdefault(self.source_of(name), [])
            if version:
                constraints.append(str(version))
        return {source: constraints for source, constraints in needed.items() if source not in PART_OF_TOFU}

    def local_names_of(self, sources: Collection[str]) -> list[str]:
        """Returns what this module calls these providers."""
        names = [*self._sources, *(block.labels[0] for block in self.blocks("provider", 1))]
        names += [use.reference.partition(".")[0] for use in self.provider_uses()]
        return [name for name in dict.fromkeys(names) if self.source_of(name) in sources]

    def providers_in_use(self) -> set[str]:
        """Returns the providers that have a resource, a data source or a function call here."""
        called = (name for file in self.files.values() for name in _PROVIDER_FUNCTION.findall(file.text()))
        return {*(use.provider for use in self.provider_uses()), *map(self.source_of, called)}

    def databricks_blocks(self) -> list[Block]:
        return [block for block in self.blocks("provider", 1) if self.source_of(block.labels[0]) == DATABRICKS]

    def drop_version_constraints(self, source: str) -> None:
        for block in self._requirement_blocks():
            for name in block.names():
                if self.source_of(name) == source:
                    block.remove(name, "version")

    def variables(self) -> set[str]:
        return {block.labels[0] for block in self.blocks("variable", 1)}

    def required_variables(self) -> list[str]:
        declarations = _declarations(self.blocks("variable", 1))
        return [each.labels[0] for each in declarations if not any("default" in block.names() for block in each.blocks)]

    def structured_variables(self) -> set[str]:
        """Returns the variables for which `-var` reads its text as an expression, and not as the value itself."""
        names = set()
        for variable in _declarations(self.blocks("variable", 1)):
            type_text = str(variable.value("type") or "string")
            if type_text.strip("${}() \r\n\t") not in _PRIMITIVE_TYPES:
                names.add(variable.labels[0])
        return names

    def child_sources(self) -> list[str]:
        return list(self.sources_by_call().values())

    def module_calls(self) -> list[Declaration]:
        return _declarations(self.blocks("module", 1))

    def sources_by_call(self) -> dict[str, str]:
        return {call.labels[0]: str(call.value("source") or "") for call in self.module_calls()}

    def save(self) -> None:
        for path, file in self.files.items():
            path.unlink(missing_ok=True)  # Never write through a link.
            path.write_bytes(file.file_content())

"""This module writes override files into a copy. They change what a module says, and move none of its lines."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tofu_harness.module.configuration import DATABRICKS, Configuration
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.places import Place
from tofu_harness.module.provider_references import declared_aliases


def requirements_text(module: Configuration, sources: Mapping[str, str]) -> str:
    """Gives each local name its source, and any version."""
    lines = []
    for name, source in sources.items():
        aliases = [alias for alias in declared_aliases(module) if alias.partition(".")[0] == name]
        lines.append(f"    {name} = {{ source = {to_hcl(source)}, configuration_aliases = [{', '.join(aliases)}] }}\n")
    return f"terraform {{\n  required_providers {{\n{''.join(lines)}  }}\n}}\n" if lines else ""


class OldSource(NamedTuple):
    """A module has this source for the Databricks provider, or leaves tofu to take it."""

    source: str
    module: Path
    place: Place


def adopt_old_sources(module: Configuration) -> list[OldSource]:
    """Takes any other source of a provider `databricks` for the official one, and returns those that the module had."""
    sources = sorted(source for source in module.providers() if source.endswith("/databricks") and source != DATABRICKS)
    names = module.local_names_of(sources)
    old_sources = [OldSource(source, module.shown, _place_of(module, source)) for source in sources]
    if names:
        module.add_file("tofu_harness_source_override.tf", requirements_text(module, dict.fromkeys(names, DATABRICKS)))
    return old_sources


def _place_of(module: Configuration, source: str) -> Place:
    """Gives the provider's entry in required_providers, if it has one."""
    for path, file in module.files.items():
        blocks = (block for settings in file.blocks("terraform") for block in settings.blocks("required_providers"))
        entries = (entry for block in blocks if (written := block.written()) for entry in written.parts)
        for entry in entries:
            if module.source_of(entry.name) == source:
                return Place(None, str(module.shown / path.name), entry.line)
    return Place(None, str(module.shown))

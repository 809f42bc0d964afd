"""This module writes override files into a copy. They change what a module says, and move none of its lines."""

from collections.abc import Mapping

from tofu_harness.module.configuration import DATABRICKS, NO_SOURCE, OLD_SOURCE, Configuration
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.provider_references import declared_aliases


def requirements_text(module: Configuration, sources: Mapping[str, str]) -> str:
    """Gives each local name its source, and any version."""
    lines = []
    for name, source in sources.items():
        aliases = [alias for alias in declared_aliases(module) if alias.partition(".")[0] == name]
        lines.append(f"    {name} = {{ source = {to_hcl(source)}, configuration_aliases = [{', '.join(aliases)}] }}\n")
    return f"terraform {{\n  required_providers {{\n{''.join(lines)}  }}\n}}\n" if lines else ""


def adopt_old_sources(module: Configuration) -> list[str]:
    """Takes the Databricks provider's old sources for its present one, and returns those that the module had."""
    names = module.local_names_of((OLD_SOURCE, NO_SOURCE))
    old_sources = sorted({module.source_of(name) for name in names})
    if names:
        module.add_file("tofu_harness_source_override.tf", requirements_text(module, dict.fromkeys(names, DATABRICKS)))
    return old_sources

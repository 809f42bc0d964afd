"""This module decides which providers run for a module. It is the only place that does."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.errors import CheckFailed
from tofu_harness.module.configuration import DATABRICKS, Configuration, TypeName
from tofu_harness.module.guards import HARMLESS_PROVIDERS
from tofu_harness.module.requirements import Requirement, Requirements
from tofu_harness.provider import packages
from tofu_harness.provider.choice import (
    BUILTIN,
    HOW_TO_GET_OFFICIAL,
    Provider,
    choose_provider,
    official_provider,
    provider_setting,
)
from tofu_harness.provider.constraints import allows
from tofu_harness.provider.packages import Package
from tofu_harness.tofu.toolchain import Tool

_WAYS_TO_BRING_IT = """To bring it to a machine that reaches no registry, do one of these:
- Copy its program here, and give that path to --provider or TOFU_HARNESS_PROVIDER.
- Run `tofu providers mirror DIR` in the module on another machine, and copy DIR to ~/.terraform.d/plugins.
- Name a filesystem_mirror or a network_mirror that holds it in your CLI configuration, such as ~/.tofurc.
- Run `tofu-harness setup --provider official` on another machine, and copy the cache folder that it names."""


class Providers(NamedTuple):
    """These are the providers that run for one module."""

    databricks: Provider
    others: list[Package]
    other_builds: set[str]
    """These providers are not the builds that the module's lock file has hashes of."""
    unmet_constraints: tuple[str, ...]
    """These are the module's constraints on the Databricks provider, if the one that runs does not meet them."""


class Choice(NamedTuple):
    """A choice is the Databricks provider for one module."""

    provider: Provider
    notice: str = ""
    """This tells the user why the module's needs have changed the provider, or why they could not."""


def provider_to_serve(
    modules: Iterable[Configuration],
    requirements: Requirements,
    setting: str | os.PathLike[str] | None,
    tool: Tool,
    types_in_state: Iterable[TypeName] = (),
) -> Choice:
    """Under `auto`, `tool` installs the official provider if the built-in one cannot serve the modules."""
    constraints = requirements.get(DATABRICKS, Requirement()).constraints_and_lock
    provider = choose_provider(setting, tool, constraints)
    if provider != BUILTIN:
        return Choice(provider)

    from tofu_harness.provider.builtin.gaps import gaps_in  # Only the built-in provider needs its types loaded.

    gaps = gaps_in(modules, types_in_state)
    if provider_setting(setting) == "builtin":
        if gaps.types:
            raise CheckFailed(f"{gaps._replace(arguments=[])}. {HOW_TO_GET_OFFICIAL}")
        return Choice(BUILTIN)
    if not gaps.types and not gaps.arguments:
        return Choice(BUILTIN)
    try:
        official = official_provider(tool, constraints)
    except SetupError as error:
        message = f"{gaps}, and the official provider could not be installed.\n{_WAYS_TO_BRING_IT}\n{error}"
        if gaps.types:
            raise CheckFailed(message) from None
        return Choice(BUILTIN, message)
    return Choice(official, f"{gaps}, so {official} runs instead")


def providers_for(requirements: Requirements, databricks: Provider, installer: Tool | None) -> Providers:
    """`installer` fetches from a registry what is not at hand.

    Without one, only the harmless providers are looked for, and the rest is left to the user's own `tofu init`.
    """
    wanted = requirements.get(DATABRICKS, Requirement())
    other_builds = set()
    unmet_constraints: tuple[str, ...] = ()
    if not databricks.package:
        other_builds.add(DATABRICKS)
        if not allows(wanted.constraints, databricks.version):
            unmet_constraints = wanted.constraints

    others = []
    for source, requirement in requirements.items():
        if source == DATABRICKS or (not installer and source not in HARMLESS_PROVIDERS):
            continue
        if package := packages.on_this_machine(source, requirement.constraints_and_lock):
            others.append(package)
        elif package := packages.from_conda_forge(source, requirement.constraints):
            others.append(package)
            other_builds.add(source)
        elif installer:
            others.append(packages.install(source, requirement.constraints_and_lock, installer))
    return Providers(databricks, others, other_builds, unmet_constraints)

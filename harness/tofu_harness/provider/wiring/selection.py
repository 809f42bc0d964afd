"""This module decides which providers run for a module. It is the only place that does."""

import os
from typing import NamedTuple

from tofu_harness.module.configuration import DATABRICKS
from tofu_harness.module.guards import HARMLESS_PROVIDERS
from tofu_harness.module.requirements import Requirement, Requirements
from tofu_harness.provider import packages
from tofu_harness.provider.choice import Provider, choose_provider
from tofu_harness.provider.constraints import allows
from tofu_harness.provider.packages import Package
from tofu_harness.tofu.toolchain import Tool


class Providers(NamedTuple):
    """These are the providers that run for one module."""

    databricks: Provider
    others: list[Package]
    other_builds: set[str]
    """These providers are not the builds that the module's lock file has hashes of."""
    unmet_constraints: tuple[str, ...]
    """These are the module's constraints on the Databricks provider, if the one that runs does not meet them."""


def providers_for(
    requirements: Requirements, databricks: Provider | str | os.PathLike[str] | None, installer: Tool | None
) -> Providers:
    """`databricks` is the `--provider` setting, or a provider that has been chosen already.

    `installer` fetches from a registry what is not at hand. Without one, only the harmless providers are looked for,
    and the rest is left to the user's own `tofu init`.
    """
    wanted = requirements.get(DATABRICKS, Requirement())
    if not isinstance(databricks, Provider):
        databricks = choose_provider(databricks, installer, wanted.constraints_and_lock)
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

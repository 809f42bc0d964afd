"""A check applies and destroys, so these guards make the copy of a module unable to touch anything real."""

from fake_databricks.core.errors import SetupError
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.provider_blocks import NAMING_ARGUMENTS, ProviderBlocks

HARMLESS_PROVIDERS = ("hashicorp/random", "hashicorp/time", "hashicorp/null", "hashicorp/tls")
STATE_SETTINGS = ("backend", "cloud", "encryption", "state_store")
META_ARGUMENTS = {"alias", "for_each"}
"""These are tofu's own arguments in a provider block. They name no workspace and no credential."""


def remove_own_destination(module: Configuration, provider_blocks: ProviderBlocks) -> None:
    """Leaves the Databricks provider none of its own arguments.

    The arguments that name a host are handed to `provider_blocks`, which renames them.
    """
    for block in module.databricks_blocks():
        naming_arguments = {name for name in NAMING_ARGUMENTS if block.value(name) is not None}
        for name in set(block.names()) - META_ARGUMENTS - naming_arguments:
            block.remove(name)
    provider_blocks.take_in(module)


def remove_state_settings(module: Configuration) -> None:
    for settings in module.blocks("terraform"):
        for name in STATE_SETTINGS:
            settings.remove(name)


def refuse_own_destination(module: Configuration) -> None:
    """On a real workspace, overriding these would deploy a second copy of something, or deploy it elsewhere."""
    names = [name for settings in module.blocks("terraform") for name in settings.names() if name in STATE_SETTINGS]
    names += [name for block in module.databricks_blocks() for name in block.names() if name not in META_ARGUMENTS]
    if names:
        raise SetupError(
            f"{module.shown} sets its own {names[0]}. On a real workspace, the provider is configured by the "
            "environment and the state is kept in --state-dir; apply this module with tofu itself"
        )


def remove_provisioners(module: Configuration) -> None:
    for block in (*module.blocks("resource", 2), *module.blocks("removed")):
        block.remove("provisioner")
        block.remove("connection")


def allow_destroy(module: Configuration) -> None:
    for resource in module.blocks("resource", 2):
        for lifecycle in resource.blocks("lifecycle"):
            lifecycle.remove("prevent_destroy")

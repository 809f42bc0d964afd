"""A check applies and destroys, so these guards make the copy of a module unable to touch anything real."""

from collections.abc import Collection

from fake_databricks.core.errors import SetupError
from tofu_harness.module.block import Block
from tofu_harness.module.configuration import DATABRICKS, Configuration, short_source
from tofu_harness.module.provider_blocks import NAMING_ARGUMENTS, ProviderBlocks

HARMLESS_PROVIDERS = ("hashicorp/random", "hashicorp/time", "hashicorp/null", "hashicorp/tls")
STATE_SETTINGS = ("backend", "cloud", "encryption", "state_store")
_META_ARGUMENTS = {"alias", "for_each"}
"""These are tofu's own arguments in a provider block. They name no workspace and no credential."""


def refuse_outside_effects(module: Configuration, allowed_providers: Collection[str], allow_provisioners: bool) -> None:
    _refuse_other_providers(module, allowed_providers)
    for use in module.provider_uses():
        address = ".".join(use.declaration.labels)
        if use.type.name == "terraform_remote_state":
            raise SetupError(f"{module.shown}: data.{address} is refused: it would read real state")
        if not allow_provisioners:
            _refuse_provisioners(module, address, use.declaration.blocks)
    if not allow_provisioners:
        _refuse_provisioners(module, "a removed block", module.blocks("removed"))


def _refuse_other_providers(module: Configuration, allowed_providers: Collection[str]) -> None:
    allowed = {DATABRICKS, *HARMLESS_PROVIDERS, *map(short_source, allowed_providers)}
    for source in module.providers():
        if source == "hashicorp/databricks":
            raise SetupError(f'{module.shown}: required_providers must give databricks the source "{DATABRICKS}"')
        bare_name = source.rpartition("/")[2]
        if source not in allowed and bare_name not in allowed_providers:
            raise SetupError(
                f"{module.shown}: the provider {source} could touch something real, and a check applies and destroys. "
                f"To run it all the same, pass --allow-provider {source}"
            )


def _refuse_provisioners(module: Configuration, address: str, blocks: list[Block]) -> None:
    provisioners = [provisioner for block in blocks for provisioner in block.blocks("provisioner", 1)]
    if provisioners:
        raise SetupError(
            f"{module.shown}: {address} has a {provisioners[0].labels[0]} provisioner, which could touch something "
            "real. To run it all the same, pass --allow-provisioners"
        )


def remove_own_destination(module: Configuration, provider_blocks: ProviderBlocks) -> None:
    """Leaves the Databricks provider none of its own arguments, and leaves the state to the harness.

    The arguments that name a host are handed to `provider_blocks`, which renames them.
    """
    for block in module.databricks_blocks():
        naming_arguments = {name for name in NAMING_ARGUMENTS if block.value(name) is not None}
        for name in set(block.names()) - _META_ARGUMENTS - naming_arguments:
            block.remove(name)
    provider_blocks.take_in(module)
    for settings in module.blocks("terraform"):
        for name in STATE_SETTINGS:
            settings.remove(name)


def refuse_own_destination(module: Configuration) -> None:
    """On a real workspace, overriding these would deploy a second copy of something, or deploy it elsewhere."""
    names = [name for settings in module.blocks("terraform") for name in settings.names() if name in STATE_SETTINGS]
    names += [name for block in module.databricks_blocks() for name in block.names() if name not in _META_ARGUMENTS]
    if names:
        raise SetupError(
            f"{module.shown} sets its own {names[0]}. On a real workspace, the provider is configured by the "
            "environment and the state is kept in --state-dir; apply this module with tofu itself"
        )


def allow_destroy(module: Configuration) -> None:
    for resource in module.blocks("resource", 2):
        for lifecycle in resource.blocks("lifecycle"):
            lifecycle.remove("prevent_destroy")

"""A check applies and destroys, so the copy of a module must be unable to touch anything real."""

from collections.abc import Collection

from fake_databricks.core.errors import SetupError
from tofu_harness.module.configuration import DATABRICKS, Configuration, short_source

HARMLESS_PROVIDERS = ("hashicorp/random", "hashicorp/time", "hashicorp/null", "hashicorp/tls")
STATE_SETTINGS = ("backend", "cloud", "encryption", "state_store")
_NEUTRAL = {"alias", "for_each"}


def refuse_outside_effects(module: Configuration, allowed_providers: Collection[str], allow_provisioners: bool) -> None:
    allowed = {DATABRICKS, *HARMLESS_PROVIDERS, *map(short_source, allowed_providers)}
    for source in module.providers():
        if source == "hashicorp/databricks":
            raise SetupError(f'{module.shown}: required_providers must give databricks the source "{DATABRICKS}"')
        if source not in allowed and source.rpartition("/")[2] not in allowed_providers:
            raise SetupError(
                f"{module.shown}: the provider {source} could touch something real, and a check applies and destroys. "
                f"To run it all the same, pass --allow-provider {source}"
            )
    uses = [(".".join(block.labels), block) for _, block, _ in module.uses()]
    for address, block in [*uses, *(("a removed block", block) for block in module.blocks("removed"))]:
        if address.startswith("terraform_remote_state."):
            raise SetupError(f"{module.shown}: data.{address} is refused: it would read real state")
        for provisioner in () if allow_provisioners else block.blocks("provisioner", 1):
            raise SetupError(
                f"{module.shown}: {address} has a {provisioner.labels[0]} provisioner, which could touch something "
                "real. To run it all the same, pass --allow-provisioners"
            )


def detach(module: Configuration) -> None:
    """Leaves every Databricks provider to the environment, and the state to us."""
    for block in module.databricks_blocks():
        for name in set(block.names()) - _NEUTRAL:
            block.remove(name)
    for settings in module.blocks("terraform"):
        for name in STATE_SETTINGS:
            settings.remove(name)


def refuse_own_destination(module: Configuration) -> None:
    """On a real workspace, overriding these would deploy a second copy of something, or deploy it elsewhere."""
    own = [name for settings in module.blocks("terraform") for name in settings.names() if name in STATE_SETTINGS]
    own += [name for block in module.databricks_blocks() for name in block.names() if name not in _NEUTRAL]
    if own:
        raise SetupError(
            f"{module.shown} sets its own {own[0]}. On a real workspace, the provider is configured by the "
            "environment and the state is kept in --state-dir; apply this module with tofu itself"
        )


def allow_destroy(module: Configuration) -> None:
    for resource in module.blocks("resource", 2):
        for lifecycle in resource.blocks("lifecycle"):
            lifecycle.remove("prevent_destroy")

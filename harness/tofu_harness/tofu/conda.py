"""This module installs programs from conda-forge into our cache. It needs no conda on the machine."""

import asyncio
import logging
from pathlib import Path

from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import cache_dir, cached

logger = logging.getLogger(__name__)


def conda_package(name: str, version: str) -> Path:
    """Returns the prefix under which a package is installed. The first call downloads it and checks its checksums."""

    def install_into(prefix: Path) -> None:
        logger.info("installing %s %s from conda-forge", name, version)
        try:
            asyncio.run(_install(f"{name}=={version}", prefix))
        except Exception as error:  # Rattler's errors share no narrower base class.
            raise SetupError(f"cannot install {name} {version} from conda-forge: {error}") from None

    return cached(_entry_name(name, version), f"{name} {version} from conda-forge", install_into)


def conda_prefix(name: str, version: str) -> Path:
    """Returns where `conda_package` puts a package, and installs nothing."""
    return cache_dir() / _entry_name(name, version)


def _entry_name(name: str, version: str) -> str:
    return f"conda/{name}-{version}"


async def _install(requirement: str, prefix: Path) -> None:
    import rattler  # Only a first run needs it.

    downloads = prefix.with_name("packages")
    gateway = rattler.Gateway(cache_dir=downloads)
    virtual_packages = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [requirement], gateway, virtual_packages=virtual_packages)
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

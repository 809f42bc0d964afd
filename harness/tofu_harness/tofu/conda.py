"""Programs from conda-forge."""

import asyncio
from pathlib import Path

from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import cached


def conda_package(name: str, version: str) -> Path:
    """Installs one program from conda-forge, checksums checked, without conda."""

    async def install(prefix: Path) -> None:
        import rattler

        packages = prefix.with_name("packages")
        gateway = rattler.Gateway(cache_dir=packages)
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [f"{name}=={version}"], gateway, virtual_packages=virtual)
        await rattler.install(records, prefix, cache_dir=packages, show_progress=False)

    def fill(prefix: Path) -> None:
        try:
            asyncio.run(install(prefix))
        except Exception as error:  # Rattler's errors share no narrower base class.
            raise SetupError(f"cannot install {name} {version} from conda-forge: {error}") from None

    return cached(f"conda/{name}-{version}", f"{name} {version} from conda-forge", fill)

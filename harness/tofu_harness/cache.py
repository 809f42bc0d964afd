"""The user's cache of tools and providers. An entry appears whole or not at all, and is never changed."""

import asyncio
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from fake_databricks.errors import SetupError


def cache_dir() -> Path:
    return Path(os.environ.get("TOFU_HARNESS_CACHE") or user_cache_path("tofu-harness")).absolute()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def cached(name: str, what: str | None, fill: Callable[[Path], None]) -> Path:
    """The entry's folder, which `fill` makes on first use while other processes wait."""
    entry = cache_dir() / name
    if not entry.is_dir():
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{entry}.lock"):
            if not entry.is_dir():
                if what:
                    print(f"Installing {what} into {entry} ...", file=sys.stderr, flush=True)
                with tempfile.TemporaryDirectory(dir=cache_dir(), prefix="partial-") as scratch:
                    fill(Path(scratch, "entry"))
                    Path(scratch, "entry").rename(entry)
    return entry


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

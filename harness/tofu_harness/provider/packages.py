"""Provider packages: those already on this machine, and installing one that is not."""

import json
import os
import platform
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import cache_dir, cached, digest
from tofu_harness.module import hcl
from tofu_harness.module.configuration import REGISTRY_HOSTS
from tofu_harness.provider.constraints import allows, numbers
from tofu_harness.tofu import process
from tofu_harness.tofu.conda import conda_package
from tofu_harness.tofu.toolchain import Tool

_MACHINE = platform.machine().lower()
PLATFORM = f"{sys.platform}_{({'x86_64': 'amd64', 'aarch64': 'arm64'}).get(_MACHINE, _MACHINE)}"
_ON_CONDA_FORGE = {
    "hashicorp/random": "3.9.0",
    "hashicorp/time": "0.14.0",
    "hashicorp/null": "3.3.0",
    "hashicorp/tls": "4.3.0",
}


class Package(NamedTuple):
    source: str
    version: str
    path: Path
    """A folder that holds the program, or a zip file."""

    def program(self) -> Path | None:
        """A zip file has none until tofu unpacks it."""
        found = self.path.glob(f"terraform-provider-{self.source.rpartition('/')[2]}*")
        return next((path.resolve() for path in found if shutil.which(path)), None)

    def link_into(self, mirror: Path) -> None:
        """Packages are shared and only ever read, so parallel runs cannot race."""
        for address in addresses(self.source):
            link = mirror / address / (self.path.name if self.path.is_file() else f"{self.version}/{PLATFORM}")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(self.path)


def addresses(source: str) -> list[str]:
    """OpenTofu and Terraform put different hosts in front of a short address."""
    return [source] if source.count("/") == 2 else [f"{host}/{source}" for host in REGISTRY_HOSTS]


def user_mirrors() -> Iterator[Path]:
    """The user's plugin cache and filesystem mirrors, configured or implied."""
    home = Path.home()
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    yield from (home / ".terraform.d/plugins", data / "opentofu/plugins", data / "terraform/plugins")
    named = [os.environ.get("TF_PLUGIN_CACHE_DIR")]
    explicit = os.environ.get("TF_CLI_CONFIG_FILE")
    tofurc = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "opentofu/tofurc")
    for path in [Path(explicit)] if explicit else (home / ".tofurc", tofurc, home / ".terraformrc"):
        # These files may be in an older dialect of HCL. One that we cannot read offers no mirror.
        with suppress(OSError, SetupError):
            settings = hcl.parse(path, path)
            methods = [m for each in settings.blocks("provider_installation") for m in each.blocks("filesystem_mirror")]
            named += [
                str(value or "") for value in (settings.value("plugin_cache_dir"), *(m.value("path") for m in methods))
            ]
    yield from (Path(os.path.expandvars(folder)).expanduser().absolute() for folder in named if folder)


def _packages_in(mirror: Path, source: str) -> Iterator[Package]:
    for folder in (mirror / address for address in addresses(source)):
        yield from (Package(source, path.parent.name, path) for path in folder.glob(f"*/{PLATFORM}") if path.is_dir())
        yield from (Package(source, path.name.split("_")[-3], path) for path in folder.glob(f"*_{PLATFORM}.zip"))


def on_this_machine(source: str, constraints: Sequence[str]) -> Package | None:
    mirrors = [*cache_dir().glob("providers/*"), *user_mirrors()]
    fitting = [each for mirror in mirrors for each in _packages_in(mirror, source) if allows(constraints, each.version)]
    return max(fitting, key=lambda package: numbers(package.version), default=None)


def from_conda_forge(source: str, constraints: Sequence[str]) -> Package | None:
    """The harmless providers can be had without a provider registry."""
    if (version := _ON_CONDA_FORGE.get(source)) and allows(constraints, version):
        prefix = conda_package(f"terraform-provider-{source.partition('/')[2]}", version)
        return next(_packages_in(prefix / "plugins", source), None)
    return None


def install(source: str, constraints: Sequence[str], tool: Tool) -> Package:
    """Lets tofu install it, under the user's own CLI configuration, and keeps it in our cache."""
    wanted = {"source": source} | ({"version": ", ".join(constraints)} if constraints else {})

    def fill(entry: Path) -> None:
        module = entry.parent
        (module / "main.tf.json").write_text(
            json.dumps({"terraform": {"required_providers": {source.rpartition("/")[2]: wanted}}})
        )
        environment = os.environ | process.QUIET | {"TF_DATA_DIR": str(module / "data"), "TF_REATTACH_PROVIDERS": ""}
        done = process.run([tool.path, "init", "-no-color"], cwd=module, env=environment)
        if done.returncode or not (module / "data/providers").is_dir():
            raise SetupError(f"{tool} cannot install the provider {source}:\n{done.stderr.strip()}")
        shutil.copytree(module / "data/providers", entry)

    entry = cached(f"providers/{source.replace('/', '-')}-{digest(wanted)}", f"the provider {source}", fill)
    return next(_packages_in(entry, source))

"""This module finds the provider packages that are on this machine, and installs those that are not."""

import json
import logging
import os
import platform
import shutil
import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import cache_dir, cached, digest
from tofu_harness.module import hcl
from tofu_harness.module.configuration import REGISTRY_HOSTS
from tofu_harness.provider.constraints import allows, version_numbers
from tofu_harness.tofu import process
from tofu_harness.tofu.conda import conda_package
from tofu_harness.tofu.toolchain import Tool

logger = logging.getLogger(__name__)

_MACHINE = platform.machine().lower()
_ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(_MACHINE, _MACHINE)
PLATFORM = f"{sys.platform}_{_ARCHITECTURE}"
"""This machine as tofu names it, such as `linux_amd64`."""

_CONDA_FORGE_VERSIONS = {
    "hashicorp/random": "3.9.0",
    "hashicorp/time": "0.14.0",
    "hashicorp/null": "3.3.0",
    "hashicorp/tls": "4.3.0",
}


class Package(NamedTuple):
    """A package is one version of a provider, as it lies on this machine."""

    source: str
    """The provider's source, such as `hashicorp/random`."""
    version: str
    path: Path
    """A folder that holds the program, or a zip file."""

    def program(self) -> Path | None:
        """Returns the provider's program. A zip file has none until tofu unpacks it."""
        for path in self.path.glob(f"terraform-provider-{_provider_name(self.source)}*"):
            if shutil.which(path):
                return path.resolve()
        return None

    def unpacked(self) -> "Package":
        """Returns the package as a folder. A zip file is unpacked into our cache, once."""
        if not self.path.is_file():
            return self

        def unpack_into(folder: Path) -> None:
            try:
                shutil.unpack_archive(self.path, folder, "zip")
            except (shutil.ReadError, zipfile.BadZipFile) as error:
                raise SetupError(f"{self.path} is not a provider's package: {error}") from None
            for program in folder.glob("terraform-provider-*"):
                program.chmod(0o755)

        status = self.path.stat()
        entry_name = f"unpacked/{digest(self.path, status.st_size, status.st_mtime_ns)}"
        return self._replace(path=cached(entry_name, None, unpack_into))

    def link_into(self, mirror: Path) -> None:
        """Links the package into a filesystem mirror. A package is only ever read, so parallel runs can share it."""
        place = self.path.name if self.path.is_file() else f"{self.version}/{PLATFORM}"
        for address in addresses(self.source):
            link = mirror / address / place
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(self.path)


def addresses(source: str) -> list[str]:
    """Returns the full addresses that a source can mean. OpenTofu and Terraform each assume their own host."""
    names_its_host = source.count("/") == 2
    if names_its_host:
        return [source]
    return [f"{host}/{source}" for host in REGISTRY_HOSTS]


def on_this_machine(source: str, constraints: Sequence[str]) -> Package | None:
    """Returns the newest package that meets the constraints, from our cache or from the user's mirrors."""
    candidates = []
    for mirror in [*cache_dir().glob("providers/*"), *user_mirrors()]:
        candidates += [package for package in _packages_in(mirror, source) if allows(constraints, package.version)]
    return max(candidates, key=lambda package: version_numbers(package.version), default=None)


def from_conda_forge(source: str, constraints: Sequence[str]) -> Package | None:
    """Installs one of the providers that touch nothing real, for a machine that reaches no provider registry."""
    version = _CONDA_FORGE_VERSIONS.get(source)
    if not version or not allows(constraints, version):
        return None
    prefix = conda_package(f"terraform-provider-{_provider_name(source)}", version)
    return next(_packages_in(prefix / "plugins", source), None)


def install(source: str, constraints: Sequence[str], tool: Tool) -> Package:
    """Has tofu install a provider, under the user's own CLI configuration, and keeps the package in our cache."""
    requirement = {"source": source}
    if constraints:
        requirement["version"] = ", ".join(constraints)

    def install_into(mirror: Path) -> None:
        logger.info("installing the provider %s with %s", source, tool)
        module = mirror.parent
        configuration = {"terraform": {"required_providers": {_provider_name(source): requirement}}}
        (module / "main.tf.json").write_text(json.dumps(configuration))
        environment = os.environ | process.QUIET | {"TF_DATA_DIR": str(module / "data"), "TF_REATTACH_PROVIDERS": ""}
        init = process.run([tool.path, "init", "-no-color"], cwd=module, env=environment)
        installed = module / "data/providers"
        if init.returncode != 0 or not installed.is_dir():
            raise SetupError(f"{tool} cannot install the provider {source}:\n{init.stderr.strip()}")
        shutil.copytree(installed, mirror)

    cache_key = f"providers/{source.replace('/', '-')}-{digest(requirement)}"
    mirror = cached(cache_key, f"the provider {source}", install_into)
    return next(_packages_in(mirror, source))


def user_mirrors() -> Iterator[Path]:
    """Yields the user's plugin cache and filesystem mirrors: first those that tofu implies, then those configured."""
    data_home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    yield Path.home() / ".terraform.d/plugins"
    yield data_home / "opentofu/plugins"
    yield data_home / "terraform/plugins"

    configured = [os.environ.get("TF_PLUGIN_CACHE_DIR", "")]
    for path in _cli_configuration_files():
        configured += _folders_named_in(path)
    for folder in configured:
        if folder:
            yield Path(os.path.expandvars(folder)).expanduser().absolute()


def _cli_configuration_files() -> list[Path]:
    if named := os.environ.get("TF_CLI_CONFIG_FILE"):
        return [Path(named)]
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return [Path.home() / ".tofurc", config_home / "opentofu/tofurc", Path.home() / ".terraformrc"]


def _folders_named_in(cli_configuration: Path) -> list[str]:
    """Such a file may be in an older dialect of HCL. One that we cannot read names no folder."""
    try:
        settings = hcl.parse(cli_configuration, cli_configuration)
        folders = [settings.value("plugin_cache_dir")]
        for installation in settings.blocks("provider_installation"):
            folders += [mirror.value("path") for mirror in installation.blocks("filesystem_mirror")]
    except (OSError, SetupError):
        return []
    return [str(folder) for folder in folders if folder]


def _packages_in(mirror: Path, source: str) -> Iterator[Package]:
    """A mirror holds a package either unpacked, as VERSION/OS_ARCH/, or packed, as NAME_VERSION_OS_ARCH.zip."""
    for address in addresses(source):
        folder = mirror / address
        for unpacked in folder.glob(f"*/{PLATFORM}"):
            if unpacked.is_dir():
                yield Package(source, unpacked.parent.name, unpacked)
        for packed in folder.glob(f"*_{PLATFORM}.zip"):
            *_, version, _system, _architecture = packed.name.split("_")
            yield Package(source, version, packed)


def _provider_name(source: str) -> str:
    return source.rpartition("/")[2]

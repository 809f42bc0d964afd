"""Wires the provider into a tofu that the user's own command starts, in the user's own folder."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from fake_databricks.host.cache import cached, digest
from tofu_harness.module.configuration import DATABRICKS, Configuration
from tofu_harness.module.guards import HARMLESS_PROVIDERS
from tofu_harness.provider import packages
from tofu_harness.provider.choice import Provider
from tofu_harness.provider.packages import Package


@contextmanager
def wired(provider: Provider, folder: Path, environment: Mapping[str, str], *, init: bool) -> Iterator[dict[str, str]]:
    """Yields what tofu needs in its environment. Its CLI configuration is ours only if a package is offered."""
    official = provider.installable()
    offered = [*filter(None, [official]), *(_harmless_packages(folder) if init else ())]
    with ExitStack() as cleanup:
        extra = {}
        if offered:
            methods = _installation_methods(offered)
            if official and official.path.is_dir() and not init and not _is_installed(folder):
                # So that `tofu test` needs no `tofu init`, as with the built-in provider.
                methods.insert(0, _block("dev_overrides", {DATABRICKS: str(official.path)}))
            config = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tofu-harness-")), "tofurc")
            config.write_text("provider_installation {\n" + "".join(methods) + "}\n", encoding="utf-8")
            extra["TF_CLI_CONFIG_FILE"] = str(config)
        if not official:
            from tofu_harness.provider.builtin.server import serving

            extra |= cleanup.enter_context(serving(folder, environment))
        yield extra


def _is_installed(folder: Path) -> bool:
    return any(folder.glob(f".terraform/providers/*/{DATABRICKS}/*/*/*"))


def _harmless_packages(root: Path) -> Iterator[Package]:
    """A module that we cannot read is left for tofu to complain about."""
    folders, needed = [root.resolve()], dict[str, list[str]]()
    for folder in folders:
        with suppress(SetupError, OSError):
            module = Configuration(folder)
            for source, constraints in module.providers().items():
                needed.setdefault(source, []).extend(constraints)
            children = {(folder / source).resolve() for source in module.child_sources() if source.startswith(".")}
            folders.extend(children - set(folders))
    for source in HARMLESS_PROVIDERS:
        if (wanted := needed.get(source)) is not None:
            yield from filter(
                None, [packages.on_this_machine(source, wanted) or packages.from_conda_forge(source, wanted)]
            )


def _installation_methods(offered: list[Package]) -> list[str]:
    """Our mirrors are kept in the cache, since `tofu init` leaves links to them in the module."""
    ours = [address for package in offered for address in packages.addresses(package.source)]
    mirrors = [cached(f"links/{digest(package)}", None, package.link_into) for package in offered]
    return [
        *(_block("filesystem_mirror", {"path": str(mirror)}) for mirror in mirrors),
        *(
            _block("filesystem_mirror", {"path": str(mirror), "exclude": ours})
            for mirror in dict.fromkeys(packages.user_mirrors())
            if mirror.is_dir()
        ),
        _block("direct", {"exclude": ours}),
    ]


def _block(kind: str, settings: Json) -> str:
    lines = (f"    {json.dumps(name)} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in settings.items())
    return f"  {kind} {{\n{''.join(lines)}  }}\n"

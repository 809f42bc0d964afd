"""This module hands providers to a tofu that the user's own command starts, in the user's own folder."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from fake_databricks.host.cache import cached, digest
from tofu_harness.module.configuration import DATABRICKS, TypeName
from tofu_harness.module.requirements import Requirement, modules_in_place, requirements_in_place
from tofu_harness.provider import packages
from tofu_harness.provider.choice import Provider
from tofu_harness.provider.constraints import allows
from tofu_harness.provider.packages import Package
from tofu_harness.provider.wiring.reach import type_names_within_reach
from tofu_harness.provider.wiring.selection import providers_for


@contextmanager
def wired(provider: Provider, folder: Path, environment: Mapping[str, str], *, init: bool) -> Iterator[dict[str, str]]:
    """Yields what tofu needs in its environment. Its CLI configuration is ours only if a package is offered."""
    # Only `tofu init` installs providers, so no other command needs the module read.
    requirements = requirements_in_place(modules_in_place(folder)) if init else {}
    providers = providers_for(requirements, provider, installer=None)
    official = providers.databricks.installable()
    offered = [official, *providers.others] if official else providers.others
    with ExitStack() as cleanup:
        additions = {}
        if offered:
            methods = _installation_methods(offered)
            if official and official.path.is_dir() and not init and not _is_installed(folder):
                # So that `tofu test` needs no `tofu init`, as with the built-in provider.
                methods.insert(0, _block("dev_overrides", {DATABRICKS: str(official.path)}))
            config = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tofu-harness-")), "tofurc")
            config.write_text("provider_installation {\n" + "".join(methods) + "}\n", encoding="utf-8")
            additions["TF_CLI_CONFIG_FILE"] = str(config)
        if not official:
            from tofu_harness.provider.builtin.server import builtin_handler
            from tofu_harness.provider.plugin import serving_as_provider

            handler = cleanup.enter_context(builtin_handler(folder, environment))
            additions |= cleanup.enter_context(serving_as_provider(handler))
        yield additions


@contextmanager
def relayed(
    program: Path, folder: Path, arguments: Sequence[str], environment: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    """Yields what one tofu command needs in its environment to reach the official provider through the relay."""
    from tofu_harness.provider.official.relay import Relay
    from tofu_harness.provider.plugin import joined, serving_as_provider

    names = type_names_within_reach(folder, arguments, environment)

    def types_in_use() -> frozenset[TypeName] | None:
        return None if names is None else relay.types_named(names)

    with closing(Relay(program, folder, environment, types_in_use)) as relay, serving_as_provider(relay) as served:
        yield joined(environment, served)


def program_to_relay(provider: Provider, folder: Path, environment: Mapping[str, str]) -> Path | None:
    """Returns None if tofu must start the provider itself: to show its log, or to hold it to the module's version."""
    package = provider.installable()
    if not package or any(name.startswith("TF_LOG") for name in environment):
        return None
    wanted = requirements_in_place(modules_in_place(folder)).get(DATABRICKS, Requirement())
    return package.program() if allows(wanted.constraints_and_lock, provider.version) else None


def _is_installed(folder: Path) -> bool:
    return any(folder.glob(f".terraform/providers/*/{DATABRICKS}/*/*/*"))


def _installation_methods(offered: list[Package]) -> list[str]:
    """Our mirrors are kept in the cache, since `tofu init` leaves links to them in the module."""
    methods = []
    for package in offered:
        mirror = cached(f"links/{digest(package)}", None, package.link_into)
        methods.append(_block("filesystem_mirror", {"path": str(mirror)}))
    our_addresses = [address for package in offered for address in packages.addresses(package.source)]
    for mirror in dict.fromkeys(packages.user_mirrors()):
        if mirror.is_dir():
            methods.append(_block("filesystem_mirror", {"path": str(mirror), "exclude": our_addresses}))
    methods.append(_block("direct", {"exclude": our_addresses}))
    return methods


def _block(kind: str, settings: Mapping[str, str | list[str]]) -> str:
    lines = (f"    {json.dumps(name)} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in settings.items())
    return f"  {kind} {{\n{''.join(lines)}  }}\n"

"""This module hands providers to the tofu in a working copy: a private mirror of links, and a socket."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.module.configuration import DATABRICKS, TypeName
from tofu_harness.module.provider_blocks import ProviderBlocks
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.packages import Package
from tofu_harness.provider.routing.router import Router
from tofu_harness.provider.wiring.selection import Providers
from tofu_harness.tofu.state_file import StateFile

if TYPE_CHECKING:
    from tofu_harness.provider.official.relay import Relay
    from tofu_harness.provider.plugin import grpc
    from tofu_harness.provider.stand_in.objects import Objects

AZURE_MOUNT_TYPES = frozenset(
    TypeName("resource", f"databricks_{name}") for name in ("mount", "azure_adls_gen2_mount", "azure_blob_mount")
)
"""The official provider can crash when it creates one of these on a host that is not Azure's."""


class Routing(NamedTuple):
    """A routing has the provider blocks of one version, and the router that leads them to the fake's hosts."""

    blocks: ProviderBlocks
    router: Router
    watch: Callable[["grpc.GenericRpcHandler"], "grpc.GenericRpcHandler"] | None = None
    """This puts something between the routing and the provider."""
    mounts_azure_storage: bool = False


class _Attachment(NamedTuple):
    environment: Mapping[str, str]
    """This is empty if tofu starts the Databricks provider itself."""
    end_command: Callable[[], None] = lambda: None


class Wiring:
    """A wiring joins one working copy to its providers, until `cleanup` is closed.

    `mirror` is a folder to make. Without `relay`, tofu starts the official provider itself, unless there is a
    `routing`, which only a relay can carry out.
    """

    def __init__(
        self,
        providers: Providers,
        copy: WorkingCopy,
        state: StateFile,
        mirror: Path,
        environment: Mapping[str, str],
        cleanup: ExitStack,
        *,
        relay: bool,
        routing: Routing | None,
    ) -> None:
        self.provider = providers.databricks
        self.mirror = mirror
        self.warnings: list[str] = []
        self._copy = copy
        self._state = state
        self._routing = routing
        self._types = copy.databricks_types()
        self._offered_types: frozenset[TypeName] | None = None
        self._fit_the_copy_to(providers)
        mirror.mkdir()
        for package in providers.others:
            package.link_into(mirror)
        self._attachment = self._attach(environment, cleanup, relay=relay)
        self.environment = self._attachment.environment
        """This is what tofu needs in its environment to reach the providers that we serve."""

    def stand_in_for(self, sources: Collection[str], objects: "Objects | None", cleanup: ExitStack) -> None:
        """Without `objects`, no module uses any of these providers."""
        from tofu_harness.provider.plugin import joined, serving_as_provider
        from tofu_harness.provider.stand_in.catalog import Catalog
        from tofu_harness.provider.stand_in.server import Idle, StandIn

        handler = StandIn(objects) if objects else Idle(Catalog(sources))
        served = cleanup.enter_context(serving_as_provider(handler, several_blocks=False, sources=sources))
        self.environment = joined(self.environment, served)
        self._copy.unlock(sources)

    @property
    def installs(self) -> bool:
        """Whether `tofu init` has a provider to take from the mirror."""
        return any(self.mirror.iterdir())

    def _fit_the_copy_to(self, providers: Providers) -> None:
        self._copy.unlock(providers.other_builds)
        if providers.unmet_constraints:
            wanted = ", ".join(providers.unmet_constraints)
            self.warnings.append(
                f"{self._copy.root.shown} asks for the provider {wanted}; {self.provider} runs instead"
            )
            self._copy.edit(lambda module: module.drop_version_constraints(DATABRICKS))

    def _attach(self, environment: Mapping[str, str], cleanup: ExitStack, *, relay: bool) -> _Attachment:
        """The imports are late so that gRPC loads only if it is needed."""
        folder = self._copy.folder
        package = self.provider.installable()
        if not package:
            from tofu_harness.provider.builtin.server import builtin_handler

            handler = cleanup.enter_context(builtin_handler(folder, environment, lambda: self._offered_types))
            return _Attachment(self._serve(handler, cleanup))
        if program := self._program_to_relay(package, relay=relay):
            self._copy.unlock({DATABRICKS})
            relayed = cleanup.enter_context(closing(self._relay_to(program, environment)))
            return _Attachment(self._serve(relayed, cleanup), relayed.end_command)
        package.link_into(self.mirror)
        return _Attachment({})

    def _relay_to(self, program: Path, environment: Mapping[str, str]) -> "Relay":
        from tofu_harness.provider.official.relay import Relay

        arguments = (program, self._copy.folder, environment, lambda: self._offered_types)
        if self._routing and self._routing.mounts_azure_storage:
            from tofu_harness.provider.official.azure_mounts import AzureMountRelay

            return AzureMountRelay(*arguments, AZURE_MOUNT_TYPES, self._routing.router.workspace_url)
        return Relay(*arguments)

    def _program_to_relay(self, package: Package, *, relay: bool) -> Path | None:
        if not self._routing:
            return package.program() if relay else None
        program = package.unpacked().program()
        if not program:
            raise SetupError(f"{package.path} holds no program of the Databricks provider")
        return program

    def _serve(self, handler: "grpc.GenericRpcHandler", cleanup: ExitStack) -> dict[str, str]:
        from tofu_harness.provider.plugin import serving_as_provider
        from tofu_harness.provider.routing.handler import RoutingHandler

        several_blocks = False
        if self._routing:
            if self._routing.watch:
                handler = self._routing.watch(handler)
            handler = RoutingHandler(handler, partial(self._routing.router.settings_for, self._routing.blocks))
            several_blocks = self._routing.blocks.are_several
        return cleanup.enter_context(serving_as_provider(handler, several_blocks=several_blocks))

    @contextmanager
    def one_command(self, *, any_type: bool) -> Iterator[None]:
        """Unless `any_type` is set, tofu is told only of the types that the module and its state have."""
        self._offered_types = None if any_type else frozenset(self._types | self._state.databricks_types())
        try:
            yield
        finally:
            self._attachment.end_command()

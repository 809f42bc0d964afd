"""This module has mounts of Azure storage made by a provider process that takes the fake for Azure.

On any other host the provider crashes when it builds such a mount's address. It needs no address to read or destroy
one. So only the creation goes to that process, and no other resource ever sees the host's second name.
"""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path

import msgpack

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import TypeName
from tofu_harness.provider.official.forwarder import Forwarder
from tofu_harness.provider.official.process import OfficialProcess
from tofu_harness.provider.official.relay import Relay
from tofu_harness.provider.plugin import TypesInUse, messages
from tofu_harness.tofu.state import workspace_id_in

WorkspaceUrl = Callable[[str, str | None], str | None]
"""This takes a block's host and a workspace id, and gives the URL of the workspace that they lead to, if any."""

_AZURE_BLOCKS = ("abfs", "adl", "wasb")
_TENANT_ID = "00000000-0000-4000-8000-0000000000a2"
"""A mount that names no tenant takes that of the provider's Azure credential, and the fake's credential has none."""


class AzureMountRelay(Relay):
    """This relay comes after the routing, so each provider block has one of the fake's hosts."""

    def __init__(
        self,
        program: Path,
        folder: Path,
        environment: Mapping[str, str],
        types_in_use: TypesInUse,
        mount_types: frozenset[TypeName],
        workspace_url: WorkspaceUrl,
    ) -> None:
        super().__init__(program, folder, environment, types_in_use)
        self._mount_types = mount_types
        self._workspace_url = workspace_url
        self._forwarder = Forwarder()
        self._configure_requests: dict[str, bytes] = {}
        self._one_mount = threading.Lock()
        self._on_azure: dict[str, OfficialProcess] = {}

    def end_command(self) -> None:
        super().end_command()
        while self._on_azure:
            self._on_azure.popitem()[1].close()

    def close(self) -> None:
        super().close()
        self._forwarder.close()

    def _reply(self, method: str, request: bytes, caller: str) -> bytes:
        if method == "ConfigureProvider":
            self._configure_requests[caller] = request
        elif method == "ApplyResourceChange":
            change = messages.ApplyResourceChange.Request.FromString(request)
            if TypeName("resource", change.type_name) in self._mount_types:
                # Mounts that name no cluster share one. Two processes side by side would each make it.
                with self._one_mount:
                    return self._apply_mount(change, request, caller)
        return super()._reply(method, request, caller)

    def _apply_mount(self, change: messages.ApplyResourceChange.Request, request: bytes, caller: str) -> bytes:
        configure = messages.ConfigureProvider.Request.FromString(self._configure_requests[caller])
        block = _values(configure.config)
        url = self._workspace_url(block["host"], workspace_id_in(_values(change.config)) or block.get("workspace_id"))
        if not url or not _creates_an_azure_mount(change):
            return super()._reply("ApplyResourceChange", request, caller)
        if url not in self._on_azure:
            # Never name the account so: the provider would make up a real host for each workspace from that name.
            settings = {"host": self._forwarder.azure_url_for(url), "azure_tenant_id": _TENANT_ID}
            configure.config.msgpack = msgpack.packb(dict.fromkeys(block) | settings)
            environment = {**self._environment, **self._forwarder.environment}
            self._on_azure[url] = OfficialProcess(self._program, self._folder, environment)
            self._on_azure[url].call("ConfigureProvider", configure.SerializeToString())
        return self._on_azure[url].call("ApplyResourceChange", request)


def _creates_an_azure_mount(change: messages.ApplyResourceChange.Request) -> bool:
    if _values(change.prior_state):
        return False
    config = _values(change.config)
    return change.type_name != "databricks_mount" or any(config.get(name) for name in _AZURE_BLOCKS)


def _values(packed: messages.DynamicValue) -> Json:
    return (packed.msgpack and msgpack.unpackb(packed.msgpack)) or {}

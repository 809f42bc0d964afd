"""This module serves plugin protocol 6 on a socket in this process, which tofu takes for a running provider.

Import `grpc` from here, so that it loads with the settings below.
"""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Protocol

# gRPC reads these once, when it loads. With fork support it prints a warning each time that we start tofu.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import grpc

from fake_databricks.core.errors import SetupError
from tofu_harness.module.configuration import DATABRICKS, TypeName
from tofu_harness.provider import tfplugin6_pb2 as messages
from tofu_harness.provider.connections import naming_callers
from tofu_harness.provider.packages import addresses

__all__ = [
    "LARGE_MESSAGES",
    "PROTOCOL_VERSION",
    "SERVICE",
    "TypesInUse",
    "grpc",
    "joined",
    "messages",
    "serving_as_provider",
    "socket_folder",
]

PROTOCOL_VERSION = 6
SERVICE = "tfplugin6.Provider"
LARGE_MESSAGES = [("grpc.max_receive_message_length", 256 * 2**20)]
_CONCURRENT_CALLS = 64
_REATTACH = "TF_REATTACH_PROVIDERS"


class TypesInUse(Protocol):
    """This callback names the resource and data source types that the running command needs, or None for all.

    Tofu decodes and checks the schema of every type that a provider offers, so offering fewer saves time.
    """

    def __call__(self) -> frozenset[TypeName] | None: ...


def socket_folder() -> tempfile.TemporaryDirectory[str]:
    """Makes a private folder in /tmp. A socket's path may have about 100 bytes, which the user's TMPDIR can exceed."""
    return tempfile.TemporaryDirectory(dir="/tmp", prefix="provider-")


@contextmanager
def serving_as_provider(
    handler: grpc.GenericRpcHandler, *, several_blocks: bool = True, sources: Iterable[str] = (DATABRICKS,)
) -> Iterator[dict[str, str]]:
    """Serves `handler`, and yields the environment variables that make tofu use it as the providers in `sources`.

    With `several_blocks`, the calls for each provider block have a `context.peer()` of their own, which costs a little.
    """
    workers = ThreadPoolExecutor(_CONCURRENT_CALLS)
    with socket_folder() as folder:
        socket_path = f"{folder}/socket"
        server = grpc.server(workers, [handler], options=LARGE_MESSAGES)
        server.add_insecure_port(f"unix:{socket_path}")
        server.start()
        try:
            with naming_callers(socket_path) if several_blocks else nullcontext(socket_path) as path_for_tofu:
                yield _reattach_environment(path_for_tofu, sources)
        finally:
            # Do not wait for calls under way: the fake may be holding one back on purpose.
            server.stop(None)
            workers.shutdown(wait=False)


def joined(*environments: Mapping[str, str]) -> dict[str, str]:
    """Makes one environment of those that `serving_as_provider` has yielded, or of the user's. A later one wins."""
    providers: dict[str, object] = {}
    for environment in environments:
        try:
            providers |= json.loads(environment.get(_REATTACH) or "{}")
        except (ValueError, TypeError):
            raise SetupError(f"{_REATTACH} must hold a JSON object") from None
    return {_REATTACH: json.dumps(providers)}


def _reattach_environment(socket_path: str, sources: Iterable[str]) -> dict[str, str]:
    running_provider = {
        "Protocol": "grpc",
        "ProtocolVersion": PROTOCOL_VERSION,
        "Pid": os.getpid(),
        "Test": True,
        "Addr": {"Network": "unix", "String": socket_path},
    }
    return {_REATTACH: json.dumps({address: running_provider for source in sources for address in addresses(source)})}

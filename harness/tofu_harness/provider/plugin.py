"""Plugin protocol 6, and a socket in this process that tofu takes for a running provider."""

import importlib.util
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Read once, when gRPC loads. With fork support it prints a warning each time that we start tofu.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import grpc as grpc

from tofu_harness.module.configuration import DATABRICKS, TypeName
from tofu_harness.provider.packages import addresses

SERVICE = "tfplugin6.Provider"
LARGE_MESSAGES = [("grpc.max_receive_message_length", 256 * 2**20)]
SECTIONS = {"resource": "resource_schemas", "data": "data_source_schemas"}

Types = Callable[[], frozenset[TypeName] | None]
"""Gives those that the running command needs, or None for all. Tofu decodes and checks each that it is told of."""


def _load_messages() -> Any:
    """Pyvider ships the generated module. Importing it by name would start all of pyvider, for half a second."""
    package = importlib.util.find_spec("pyvider")
    assert package and package.origin
    path = Path(package.origin).parent / "protocols/tfprotov6/protobuf/tfplugin6_pb2.py"
    spec = importlib.util.spec_from_file_location("tfplugin6_pb2", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


messages = _load_messages()


def socket_folder() -> tempfile.TemporaryDirectory[str]:
    """A socket's path may have about 100 bytes, which the user's own temporary folder can exceed."""
    return tempfile.TemporaryDirectory(dir="/tmp", prefix="provider-")


@contextmanager
def attached(handlers: Any) -> Iterator[dict[str, str]]:
    """Serves gRPC's `handlers`, and yields what tofu needs in its environment to use them as the provider."""
    workers = ThreadPoolExecutor(64)
    with socket_folder() as private:
        server = grpc.server(workers, [handlers], options=LARGE_MESSAGES)
        server.add_insecure_port(f"unix:{private}/socket")
        server.start()
        address = {"Network": "unix", "String": f"{private}/socket"}
        attach = {"Protocol": "grpc", "ProtocolVersion": 6, "Pid": os.getpid(), "Test": True, "Addr": address}
        try:
            yield {"TF_REATTACH_PROVIDERS": json.dumps(dict.fromkeys(addresses(DATABRICKS), attach))}
        finally:
            # A call that the fake is holding back must not hold us too.
            server.stop(None)
            workers.shutdown(wait=False)

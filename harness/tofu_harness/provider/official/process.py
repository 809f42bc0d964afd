"""One process of the official provider, started as tofu starts it."""

import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tofu_harness.provider.plugin import LARGE_MESSAGES, SERVICE, grpc, socket_folder

# The provider never ends by itself. The shell kills it when our end of the pipe closes, even if we were killed.
_KEEPER = '"$0" & exec >&-; read _; kill -9 $!; wait; rm -rf "$TMPDIR"'
_PLUGIN_SETTINGS = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",  # The protocol's own.
    "PLUGIN_PROTOCOL_VERSIONS": "6",
    **dict.fromkeys(("TF_LOG_SDK", "TF_LOG_PROVIDER_DATABRICKS"), "OFF"),
}
_SHOWN_LOG_BYTES = 3000


class ProviderFailed(Exception):
    pass


class OfficialProcess:
    """Making one does not wait for it to start."""

    def __init__(self, program: Path, folder: Path, environment: Mapping[str, str]) -> None:
        self._private = socket_folder()
        self._log = Path(self._private.name, "log")
        self._connecting = threading.Lock()
        self._channel: Any = None
        with self._log.open("wb") as log:
            self._keeper = subprocess.Popen(
                ["/bin/sh", "-c", _KEEPER, program],
                cwd=folder,
                env={**environment, **_PLUGIN_SETTINGS, "TMPDIR": self._private.name},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )

    def call(self, method: str, request: bytes) -> bytes:
        try:
            return bytes(self._connected().unary_unary(f"/{SERVICE}/{method}")(request))
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise self._failure(f"it stopped during {method}") from None
            raise

    def _connected(self) -> Any:
        with self._connecting:
            if not self._channel:
                assert self._keeper.stdout
                match self._keeper.stdout.readline().decode(errors="replace").split("|"):
                    case [_, "6", "unix", address, *_]:
                        self._channel = grpc.insecure_channel(f"unix:{address}", LARGE_MESSAGES)
                    case _:
                        raise self._failure("it did not start as a provider of protocol 6")
            return self._channel

    def _failure(self, what: str) -> ProviderFailed:
        log = self._log.read_bytes()
        said = log[log.index(b"panic:") :][:_SHOWN_LOG_BYTES] if b"panic:" in log else log[-_SHOWN_LOG_BYTES:]
        return ProviderFailed(f"the official provider failed: {what}\n{said.decode(errors='replace')}".strip())

    def close(self) -> None:
        assert self._keeper.stdin and self._keeper.stdout
        self._keeper.stdin.close()
        self._keeper.wait()
        with self._connecting:
            self._keeper.stdout.close()
            if self._channel:
                self._channel.close()
        self._private.cleanup()

"""This module runs one process of the official provider, and starts it the way that tofu does."""

import logging
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tofu_harness.provider.plugin import LARGE_MESSAGES, PROTOCOL_VERSION, SERVICE, grpc, socket_folder

logger = logging.getLogger(__name__)

# The provider never ends by itself. This shell script starts it, waits until our end of the standard input closes,
# and then kills it. That happens even if we were killed.
_SUPERVISOR_SCRIPT = '"$0" & exec >&-; read _; kill -9 $!; wait; rm -rf "$TMPDIR"'
_PLUGIN_SETTINGS = {
    # The protocol fixes this value. It is no secret.
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": str(PROTOCOL_VERSION),
}
_NO_LOGS = {"TF_LOG_SDK": "OFF", "TF_LOG_PROVIDER_DATABRICKS": "OFF"}
_SHOWN_LOG_BYTES = 3000


class ProviderFailed(Exception):
    """The official provider did not start, or it stopped during a call."""


class OfficialProcess:
    """An official process is one running copy of the provider's program.

    The constructor does not wait for the program to be ready. The first call does.
    """

    def __init__(self, program: Path, folder: Path, environment: Mapping[str, str]) -> None:
        self._socket_folder = socket_folder()
        self._log = Path(self._socket_folder.name, "log")
        self._channel_lock = threading.Lock()
        self._channel: grpc.Channel | None = None
        self._users_log = folder / environment["TF_LOG_PATH"] if environment.get("TF_LOG_PATH") else None
        log_settings = {} if self._users_log else _NO_LOGS
        logger.info("starting the official provider %s", program)
        with self._log.open("wb") as log:
            self._supervisor = subprocess.Popen(
                ["/bin/sh", "-c", _SUPERVISOR_SCRIPT, program],
                cwd=folder,
                env={**environment, **_PLUGIN_SETTINGS, **log_settings, "TMPDIR": self._socket_folder.name},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )

    def call(self, method: str, request: bytes) -> bytes:
        """Sends a serialized request to one gRPC method, and returns the serialized reply."""
        send = self._open_channel().unary_unary(f"/{SERVICE}/{method}")
        try:
            return bytes(send(request))
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise self._failure(f"it stopped during {method}") from None
            raise

    def close(self) -> None:
        """Kills the provider and removes its folder."""
        assert self._supervisor.stdin and self._supervisor.stdout
        self._hand_over_log()
        self._supervisor.stdin.close()
        self._supervisor.wait()
        with self._channel_lock:
            self._supervisor.stdout.close()
            if self._channel is not None:
                self._channel.close()
        self._socket_folder.cleanup()

    def _hand_over_log(self) -> None:
        """Tofu adds to its own log only that of a provider which it has started itself."""
        if self._users_log:
            with suppress(OSError), self._users_log.open("ab") as users_log:
                users_log.write(self._log.read_bytes())

    def _open_channel(self) -> grpc.Channel:
        with self._channel_lock:
            if self._channel is None:
                self._channel = grpc.insecure_channel(f"unix:{self._read_socket_path()}", LARGE_MESSAGES)
            return self._channel

    def _read_socket_path(self) -> str:
        """Waits for the line that a plugin prints when it is ready, such as `1|6|unix|/tmp/socket|grpc|`."""
        assert self._supervisor.stdout
        handshake = self._supervisor.stdout.readline().decode(errors="replace")
        match handshake.split("|"):
            case [_, version, "unix", socket_path, *_] if version == str(PROTOCOL_VERSION):
                return socket_path
            case _:
                raise self._failure(f"it did not start as a provider of protocol {PROTOCOL_VERSION}")

    def _failure(self, reason: str) -> ProviderFailed:
        """Adds the start of the provider's panic to the reason, or else the end of its log."""
        log = self._log.read_bytes()
        if b"panic:" in log:
            panic_start = log.index(b"panic:")
            excerpt = log[panic_start : panic_start + _SHOWN_LOG_BYTES]
        else:
            excerpt = log[-_SHOWN_LOG_BYTES:]
        return ProviderFailed(f"the official provider failed: {reason}\n{excerpt.decode(errors='replace')}".strip())

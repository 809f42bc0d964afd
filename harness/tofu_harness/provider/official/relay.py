"""Stands between tofu and the official provider, to spare both the schema of the hundreds of types that are not in use.

Other calls go through unread. Each configuration gets a process of its own, as it does from tofu, since the provider
remembers some of what it has read, such as a group's members, and would hide drift.
"""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from fake_databricks.host.cache import cached, digest
from tofu_harness.module.configuration import TypeName
from tofu_harness.provider.official.process import OfficialProcess, ProviderFailed
from tofu_harness.provider.plugin import SECTIONS, SERVICE, Types, attached, grpc, messages

_REPEATABLE = ("ValidateProviderConfig", "ValidateResourceConfig", "ValidateDataResourceConfig", "UpgradeResourceState")
"""Their replies follow from their requests alone, and tofu makes them again in every command."""
_REMEMBERED_CALLS = 10_000


def _trimmed(whole: bytes, types: Collection[TypeName] | None) -> bytes:
    if types is None:
        return whole
    reply = messages.GetProviderSchema.Response.FromString(whole)
    for mode, section in SECTIONS.items():
        schemas, wanted = getattr(reply, section), {each.name for each in types if each.mode == mode}
        if not wanted <= set(schemas):
            return whole  # So that tofu can suggest what was meant.
        for name in set(schemas) - wanted:
            del schemas[name]
    return bytes(reply.SerializeToString())


class Relay:
    def __init__(self, program: Path, folder: Path, environment: Mapping[str, str], types: Types) -> None:
        self._program = program
        self._start = partial(OfficialProcess, program, folder, environment)
        self._types = types
        self._lock = threading.Lock()
        self._configured: list[OfficialProcess] = []
        self._spare = self._start()
        self._remembered = lru_cache(_REMEMBERED_CALLS)(self._forward)

    def service(self, details: Any) -> Any:
        """What gRPC asks for a call's handler."""
        service, _, method = details.method.strip("/").partition("/")
        return grpc.unary_unary_rpc_method_handler(partial(self._answer, method)) if service == SERVICE else None

    def _answer(self, method: str, request: bytes, context: Any) -> bytes:
        try:
            if method == "GetProviderSchema":
                return _trimmed(self._whole_schema(), self._types())
            if method == "ConfigureProvider":
                return self._configure(request)
            return (self._remembered if method in _REPEATABLE else self._forward)(method, request)
        except ProviderFailed as error:
            context.abort(grpc.StatusCode.UNKNOWN, str(error))
            raise
        except grpc.RpcError as error:
            context.abort(error.code(), error.details())
            raise

    def _forward(self, method: str, request: bytes) -> bytes:
        return [self._spare, *self._configured][-1].call(method, request)

    def _whole_schema(self) -> bytes:
        def fill(entry: Path) -> None:
            entry.mkdir()
            (entry / "schema").write_bytes(self._spare.call("GetProviderSchema", b""))

        status = self._program.stat()
        name = f"schemas/{digest(self._program, status.st_size, status.st_mtime_ns)}"
        return (cached(name, None, fill) / "schema").read_bytes()

    def _configure(self, request: bytes) -> bytes:
        """The copy's provider blocks are all alike, so the newest process can serve an alias too."""
        with self._lock:
            reply = self._spare.call("ConfigureProvider", request)
            self._configured.append(self._spare)
            self._spare = self._start()
            return reply

    def end_command(self) -> None:
        while self._configured:
            self._configured.pop().close()

    def close(self) -> None:
        self._spare.close()
        with self._lock:
            self.end_command()
            self._spare.close()


@contextmanager
def relaying(
    program: Path, folder: Path, environment: Mapping[str, str], types: Types
) -> Iterator[tuple[dict[str, str], Callable[[], None]]]:
    """Yields what tofu needs in its environment, and what to call after each of its commands."""
    with closing(Relay(program, folder, environment, types)) as relay, attached(relay) as reattach:
        yield reattach, relay.end_command

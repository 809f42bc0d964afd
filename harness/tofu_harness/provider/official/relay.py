"""The relay stands between tofu and the official provider, and hides the hundreds of types that are not in use.

It reads only the schema. Every other call passes through as bytes. Each provider block gets a process of its own, and
a new one in each command, as it does from tofu. The provider remembers some of what it has read, such as a group's
members, and that would hide drift.
"""

import threading
from collections.abc import Collection, Mapping
from functools import lru_cache, partial
from pathlib import Path

from fake_databricks.host.cache import cached, digest
from tofu_harness.module.configuration import TypeName
from tofu_harness.provider.official.process import OfficialProcess, ProviderFailed
from tofu_harness.provider.plugin import SERVICE, TypesInUse, grpc, messages

# The replies to these calls follow from their requests alone, and tofu makes them again in every command.
_CACHEABLE_METHODS = (
    "ValidateProviderConfig",
    "ValidateResourceConfig",
    "ValidateDataResourceConfig",
    "UpgradeResourceState",
)
_CACHED_REPLIES = 10_000
_MAX_PROCESSES_ALIKE = 16


def trim_schema(whole_schema: bytes, types: Collection[TypeName] | None) -> bytes:
    """Removes all but `types` from a reply to GetProviderSchema. Fields that our `.proto` does not declare stay."""
    if types is None:
        return whole_schema
    reply = messages.GetProviderSchema.Response.FromString(whole_schema)
    for mode, schemas in (("resource", reply.resource_schemas), ("data", reply.data_source_schemas)):
        needed = {each.name for each in types if each.mode == mode}
        offered = set(schemas)
        if not needed <= offered:
            return whole_schema  # A type is misspelt. With all the names, tofu can suggest what was meant.
        for name in offered - needed:
            del schemas[name]
    return bytes(reply.SerializeToString())


class Relay:
    """A relay is a gRPC handler that passes tofu's calls on to processes of the official provider.

    One spare process is always started ahead, so that the next configuration does not wait for it.
    """

    def __init__(self, program: Path, folder: Path, environment: Mapping[str, str], types_in_use: TypesInUse) -> None:
        self._program = program
        self._folder = folder
        self._environment = environment
        self._types_in_use = types_in_use
        self._lock = threading.Lock()
        self._configured: list[OfficialProcess] = []
        self._by_caller: dict[str, OfficialProcess] = {}
        self._by_configuration: dict[bytes, list[OfficialProcess]] = {}
        self._calls_under_way: list[OfficialProcess] = []
        self._callers_lock = threading.Lock()
        self._spare = self._start_process()
        self._forward_cached = lru_cache(_CACHED_REPLIES)(self._forward_to_any)

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        """Gives gRPC the handler of one call, or None if the call is not for a provider."""
        service, _, method = details.method.strip("/").partition("/")
        if service != SERVICE:
            return None
        return grpc.unary_unary_rpc_method_handler(partial(self._handle, method))

    def types_named(self, names: Collection[str]) -> frozenset[TypeName]:
        """Returns the provider's resource and data source types that have one of these names."""
        schema = messages.GetProviderSchema.Response.FromString(self._whole_schema())
        resources = [TypeName("resource", name) for name in schema.resource_schemas if name in names]
        data_sources = [TypeName("data", name) for name in schema.data_source_schemas if name in names]
        return frozenset(resources + data_sources)

    def end_command(self) -> None:
        """Ends the processes that the last tofu command configured."""
        self._by_caller.clear()
        self._by_configuration.clear()
        while self._configured:
            self._configured.pop().close()

    def close(self) -> None:
        """Ends every process."""
        # A configuration under way holds the lock until its process ends, and may start one more spare.
        self._spare.close()
        with self._lock:
            self.end_command()
            self._spare.close()

    def _start_process(self) -> OfficialProcess:
        return OfficialProcess(self._program, self._folder, self._environment)

    def _handle(self, method: str, request: bytes, context: grpc.ServicerContext) -> bytes:
        try:
            return self._reply(method, request, context.peer())
        except ProviderFailed as error:
            context.abort(grpc.StatusCode.UNKNOWN, str(error))
            raise
        except grpc.RpcError as error:
            context.abort(error.code(), error.details())
            raise

    def _reply(self, method: str, request: bytes, caller: str) -> bytes:
        if method == "GetProviderSchema":
            return trim_schema(self._whole_schema(), self._types_in_use())
        if method == "ConfigureProvider":
            return self._configure(request, caller)
        if method in _CACHEABLE_METHODS:
            return self._forward_cached(method, request)
        if caller in self._by_caller:
            return self._forward_for(caller, method, request)
        return self._forward_to_any(method, request)

    def _forward_for(self, caller: str, method: str, request: bytes) -> bytes:
        with self._callers_lock:
            process = self._by_caller[caller]
            self._calls_under_way.append(process)
        try:
            return process.call(method, request)
        finally:
            with self._callers_lock:
                self._calls_under_way.remove(process)

    def _forward_to_any(self, method: str, request: bytes) -> bytes:
        """This is for a call that needs no configuration. The process that was configured last has surely started."""
        processes = [self._spare, *self._configured]
        return processes[-1].call(method, request)

    def _whole_schema(self) -> bytes:
        """Asks the provider for its schema once, and keeps the reply in the cache folder."""

        def save_schema(entry: Path) -> None:
            entry.mkdir()
            (entry / "schema").write_bytes(self._spare.call("GetProviderSchema", b""))

        status = self._program.stat()
        entry_name = f"schemas/{digest(self._program, status.st_size, status.st_mtime_ns)}"
        return (cached(entry_name, None, save_schema) / "schema").read_bytes()

    def _configure(self, request: bytes, caller: str) -> bytes:
        with self._lock:
            reply = self._spare.call("ConfigureProvider", request)
            self._configured.append(self._spare)
            self._by_caller[caller] = self._spare
            alike = self._by_configuration.setdefault(request, [])
            alike.append(self._spare)
            self._spare = self._start_process()
            if len(alike) > _MAX_PROCESSES_ALIKE:
                self._retire_one_of(alike)
            return reply

    def _retire_one_of(self, alike: list[OfficialProcess]) -> None:
        """`tofu test` configures each block again for each run, and never says that it has done with the last one.

        So the oldest idle process ends. Should its block call again, the newest answers, which has the same settings.
        """
        with self._callers_lock:
            retired = next((process for process in alike[:-1] if process not in self._calls_under_way), None)
            if not retired:
                return
            self._by_caller |= {caller: alike[-1] for caller, process in self._by_caller.items() if process is retired}
        alike.remove(retired)
        self._configured.remove(retired)
        retired.close()

"""Serves the built-in provider from inside this process. Tofu attaches to it through `TF_REATTACH_PROVIDERS`."""

import json
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin import values
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import BUG, ProviderError
from tofu_harness.provider.builtin.protocol import schema_reply
from tofu_harness.provider.builtin.resources import DATA_SOURCES, RESOURCES
from tofu_harness.provider.plugin import SERVICE, Types, attached, grpc, messages


def _packed(value: object) -> Json:
    return {"msgpack": values.encode(value)}


def _diagnostics(*errors: ProviderError | None) -> Json:
    return {
        "diagnostics": [
            {"severity": "ERROR", "summary": str(error), "detail": error.detail} for error in errors if error
        ]
    }


class _Provider:
    """One method a call of the protocol. Each returns its reply's fields."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = environment
        self._stopping = threading.Event()
        self._configuring = threading.Lock()
        self._clients: dict[bytes, Client] = {}

    @property
    def _client(self) -> Client:
        return next(iter(self._clients.values()))

    def close(self) -> None:
        self._stopping.set()
        for client in self._clients.values():
            client.close()

    def configure(self, request: Any) -> Json:
        """Every provider block of a module, aliases too, comes to this one server."""
        with self._configuring:
            if (config := request.config.msgpack) not in self._clients:
                known = {name: value for name, value in values.decode(config).items() if value is not values.UNKNOWN}
                client = Client(known, self._environment, self._folder, self._stopping)
                if self._clients and client.url != self._client.url:
                    client.close()
                    raise ProviderError("the built-in provider serves one workspace at a time")
                self._clients[config] = client
        return {}

    def validate(self, request: Any) -> Json:
        return _diagnostics(*RESOURCES[request.type_name].validate(values.decode(request.config.msgpack), self._folder))

    def upgrade(self, request: Any) -> Json:
        return {
            "upgraded_state": _packed(
                values.shaped(RESOURCES[request.type_name].root, json.loads(request.raw_state.json))
            )
        }

    def refresh(self, request: Any) -> Json:
        state = values.decode(request.current_state.msgpack)
        return {"new_state": _packed(RESOURCES[request.type_name].refresh(self._client, state))}

    def plan(self, request: Any) -> Json:
        resource = RESOURCES[request.type_name]
        prior, proposed, config = (
            values.decode(v.msgpack) for v in (request.prior_state, request.proposed_new_state, request.config)
        )
        planned, replace = resource.plan(self._client, prior, proposed, config) if proposed else (None, [])
        steps = [[{"attribute_name" if isinstance(s, str) else "element_key_int": s} for s in path] for path in replace]
        return {
            "planned_state": _packed(planned),
            "requires_replace": [{"steps": path} for path in steps],
            "legacy_type_system": resource.legacy_types,
        }

    def apply(self, request: Any) -> Json:
        resource = RESOURCES[request.type_name]
        state, error = resource.apply(
            self._client, *(values.decode(v.msgpack) for v in (request.prior_state, request.planned_state))
        )
        return {"new_state": _packed(state), "legacy_type_system": resource.legacy_types} | _diagnostics(error)

    def adopt(self, request: Any) -> Json:
        state = RESOURCES[request.type_name].adopt(self._client, request.id)
        return {"imported_resources": [{"type_name": request.type_name, "state": _packed(state)}]}

    def fetch(self, request: Any) -> Json:
        return {
            "state": _packed(DATA_SOURCES[request.type_name].fetch(self._client, values.decode(request.config.msgpack)))
        }

    def handlers(self, types: Types) -> Any:
        calls: dict[str, Callable[[Any], Json]] = {
            "ValidateProviderConfig": lambda _: {},
            "ValidateDataResourceConfig": lambda _: {},
            "StopProvider": lambda _: {},
            "ConfigureProvider": self.configure,
            "ValidateResourceConfig": self.validate,
            "UpgradeResourceState": self.upgrade,
            "ReadResource": self.refresh,
            "PlanResourceChange": self.plan,
            "ApplyResourceChange": self.apply,
            "ImportResourceState": self.adopt,
            "ReadDataSource": self.fetch,
        }
        handlers = {name: _handler(getattr(messages, name), call) for name, call in calls.items()}
        handlers["GetProviderSchema"] = grpc.unary_unary_rpc_method_handler(lambda *_: schema_reply(types()))
        return grpc.method_handlers_generic_handler(SERVICE, handlers)


def _handler(message: Any, call: Callable[[Any], Json]) -> Any:
    def handle(raw: bytes, context: object) -> bytes:
        try:
            reply = message.Response(**call(message.Request.FromString(raw)))
        except ProviderError as error:
            reply = message.Response(**_diagnostics(error))
        except Exception:
            reply = message.Response(**_diagnostics(ProviderError(BUG, traceback.format_exc())))
        return bytes(reply.SerializeToString())

    return grpc.unary_unary_rpc_method_handler(handle)


@contextmanager
def serving(folder: Path, environment: Mapping[str, str], types: Types = lambda: None) -> Iterator[dict[str, str]]:
    """Yields what tofu needs in its environment. `folder` is where tofu will run."""
    with closing(_Provider(folder, environment)) as provider, attached(provider.handlers(types)) as reattach:
        yield reattach

"""Thrift calls and replies as bytes."""

from typing import Any

from databricks.sql.thrift_api.TCLIService import TCLIService
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TMessageType
from thrift.transport.TTransport import TMemoryBuffer

from fake_databricks.core.errors import Malformed


def read_call(raw: bytes) -> tuple[str, int, Any]:
    """Its name, its serial number and its request."""
    protocol = TBinaryProtocol(TMemoryBuffer(raw), string_length_limit=len(raw), container_length_limit=len(raw))
    try:
        name, _, serial = protocol.readMessageBegin()
        arguments = getattr(TCLIService, f"{name}_args")()
        arguments.read(protocol)
        _validate(arguments.req)
    except Exception as error:  # Thrift's reader raises whatever the bytes happen to lead to.
        raise Malformed(f"not a Thrift call: {type(error).__name__}") from None
    return name, serial, arguments.req


def _validate(struct: Any) -> None:
    struct.validate()
    for value in vars(struct).values():
        if hasattr(value, "validate"):
            _validate(value)


def write_reply(name: str, serial: int, response: Any) -> bytes:
    protocol = TBinaryProtocol(buffer := TMemoryBuffer())
    protocol.writeMessageBegin(name, TMessageType.REPLY, serial)
    getattr(TCLIService, f"{name}_result")(response).write(protocol)
    return bytes(buffer.getvalue())

"""This plugin serves the relay's tests. It offers three types, and answers other calls with its pid and a count."""

import itertools
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

from tofu_harness.provider.plugin import grpc, messages


class EchoHandler(grpc.GenericRpcHandler):
    def __init__(self):
        self._call_numbers = itertools.count(1)

    def service(self, details):
        return grpc.unary_unary_rpc_method_handler(lambda request, context: self._reply(details.method, request))

    def _reply(self, method, request):
        if method.endswith("/GetProviderSchema"):
            schema = messages.GetProviderSchema.Response(
                resource_schemas={"used": messages.Schema(), "unused": messages.Schema()},
                data_source_schemas={"used": messages.Schema()},
            )
            return schema.SerializeToString()
        if request == b"crash":
            os.write(2, b"noise\npanic: as asked\n")
            os._exit(2)
        return json.dumps([os.getpid(), next(self._call_numbers)]).encode()


if __name__ == "__main__":
    socket_path = f"{os.environ['TMPDIR']}/socket"
    server = grpc.server(ThreadPoolExecutor(), [EchoHandler()])
    server.add_insecure_port(f"unix:{socket_path}")
    server.start()
    print(f"1|6|unix|{socket_path}|grpc|", flush=True)
    signal.pause()

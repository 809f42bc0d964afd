"""A plugin for the relay's tests. It has two types, and answers every other call with its process id and a count."""

import itertools
import json
import os
import signal
from types import SimpleNamespace

from tofu_harness.provider.plugin import grpc, messages

calls = itertools.count(1)


def answer(method, request):
    if method.endswith("/GetProviderSchema"):
        types = {"resource_schemas": {"used": {}, "unused": {}}, "data_source_schemas": {"used": {}}}
        return messages.GetProviderSchema.Response(**types).SerializeToString()
    if request == b"crash":
        os.write(2, b"noise\npanic: as asked\n")
        os._exit(2)
    return json.dumps([os.getpid(), next(calls)]).encode()


def service(details):
    return grpc.unary_unary_rpc_method_handler(lambda request, context: answer(details.method, request))


if __name__ == "__main__":
    from concurrent.futures import ThreadPoolExecutor

    server = grpc.server(ThreadPoolExecutor(), [SimpleNamespace(service=service)])
    server.add_insecure_port(f"unix:{os.environ['TMPDIR']}/socket")
    server.start()
    print(f"1|6|unix|{os.environ['TMPDIR']}/socket|grpc|", flush=True)
    signal.pause()

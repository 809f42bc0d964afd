"""These tests put the relay in front of a plugin of our own. `tests/official` uses the official provider."""

import json
import shlex
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

from support import is_alive
from tofu_harness.module.configuration import TypeName
from tofu_harness.provider.official.relay import Relay, trim_schema
from tofu_harness.provider.plugin import SERVICE, grpc, messages, serving_as_provider

ECHO = shlex.join([sys.executable, str(Path(__file__).with_name("echo_plugin.py"))])


def connect(address):
    return grpc.insecure_channel(f"unix:{address}", [("grpc.use_local_subchannel_pool", 1)])


@pytest.fixture
def relayed(tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_DATABRICKS_CACHE", str(tmp_path / "cache"))

    @contextmanager
    def start(types_in_use=lambda: None, script=f"exec {ECHO}"):
        program = tmp_path / "a plugin"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        with closing(Relay(program, tmp_path, {}, types_in_use)) as relay, serving_as_provider(relay) as environment:
            [address] = {each["Addr"]["String"] for each in json.loads(environment["TF_REATTACH_PROVIDERS"]).values()}
            with connect(address) as first, connect(address) as second:

                def call(method, request=b"", connection=0):
                    return (first, second)[connection].unary_unary(f"/{SERVICE}/{method}")(request)

                yield call, relay.end_command

    return start


def test_only_the_types_in_use_are_offered(relayed):
    wanted = iter([{TypeName("resource", "used")}, None, {TypeName("data", "misspelt")}])
    with relayed(wanted.__next__) as (call, _):
        replies = [messages.GetProviderSchema.Response.FromString(call("GetProviderSchema")) for _ in range(3)]
    offered = [(sorted(each.resource_schemas), sorted(each.data_source_schemas)) for each in replies]
    everything = (["unused", "used"], ["used"])
    assert offered == [(["used"], []), everything, everything]


def test_trimming_keeps_the_fields_that_we_do_not_declare():
    def field(number, content):
        """Encodes a short length-delimited field."""
        return bytes([number << 3 | 2, len(content)]) + content

    def resource(name):
        attribute = field(1, b"id") + field(3, b"the attribute's description")
        block = field(2, attribute) + field(4, b"the block's description")
        return field(2, field(1, name) + field(2, field(2, block)))

    list_resources = field(9, field(1, b"a_list_resource"))
    whole = resource(b"kept") + resource(b"dropped") + list_resources
    assert trim_schema(whole, {TypeName("resource", "kept")}) == resource(b"kept") + list_resources


def test_our_messages_load_beside_another_copy_of_the_protocol():
    other_copy = descriptor_pb2.FileDescriptorProto(name="tfplugin6.proto", package="tfplugin6")
    other_copy.message_type.add(name="Schema")
    pool = descriptor_pool.Default()
    pool.AddSerializedFile(other_copy.SerializeToString())
    assert pool.FindMessageTypeByName("tfplugin6.Schema") is not messages.Schema.DESCRIPTOR


def test_each_configuration_has_its_own_process_and_only_checks_are_remembered(relayed):
    with relayed() as (call, end_command):
        first, _ = json.loads(call("ConfigureProvider"))
        assert [json.loads(call("ReadResource")) for _ in range(2)] == [[first, 2], [first, 3]]
        assert call("ValidateResourceConfig", b"a") == call("ValidateResourceConfig", b"a")
        assert json.loads(call("ValidateResourceConfig", b"b")) == [first, 5]
        end_command()
        assert not is_alive(first)
        second, _ = json.loads(call("ConfigureProvider"))
        assert json.loads(call("ReadResource")) == [second, 2]
    assert not is_alive(second)


def test_a_call_goes_to_the_process_that_its_own_connection_configured(relayed):
    with relayed() as (call, _):
        configured = [json.loads(call("ConfigureProvider", connection=each))[0] for each in (0, 1)]
        reached = [json.loads(call("ReadResource", connection=each))[0] for each in (0, 1)]
    assert reached == configured and configured[0] != configured[1]


def test_a_crash_and_a_failed_start_say_why(relayed):
    with relayed() as (call, _), pytest.raises(grpc.RpcError) as crash:
        call("ReadResource", b"crash")
    assert crash.value.details().endswith("it stopped during ReadResource\npanic: as asked")
    with (
        relayed(script="echo no licence >&2") as (call, _),
        pytest.raises(grpc.RpcError, match=r"not start.*\s*no licence"),
    ):
        call("ConfigureProvider")


def test_a_long_command_keeps_few_processes_of_one_configuration(relayed, monkeypatch):
    monkeypatch.setattr("tofu_harness.provider.official.relay._MAX_PROCESSES_ALIKE", 1)
    with relayed() as (call, _):
        oldest, other, newest = (
            json.loads(call("ConfigureProvider", settings, connection))[0]
            for settings, connection in [(b"a", 0), (b"b", 1), (b"a", 1)]
        )
        assert [is_alive(each) for each in (oldest, other, newest)] == [False, True, True]
        assert json.loads(call("ReadResource", connection=0))[0] == newest

"""Odd HCL is read as tofu reads it, and the edits for the stand-in mend no mistake in it."""

import json
from pathlib import Path

import msgpack
import pytest

from tofu_harness.module.expressions import Index, Literal, Name, constant
from tofu_harness.module.json_syntax import parse_json
from tofu_harness.module.native_syntax import parse_expression, parse_native
from tofu_harness.provider.stand_in.wire import from_plain


def rewritten(text, parse=parse_native):
    file = parse(text.encode(), Path("main.tf"))
    for resource in file.blocks("resource", 2):
        resource.nested_blocks_to_arguments()
    return file.file_content().decode()


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1e3", 1000),
        ("<<E\n  a %%{b}\nE", "  a %{b}\n"),
        ("<<-E\n  a\n  E", "a\n"),
        (r'"\U0001F600\n\\n"', "\U0001f600\n\\n"),
    ],
)
def test_a_constant_has_the_value_that_tofu_gives_it(written, value):
    assert constant(parse_expression(written)) == value


def test_a_comment_may_stand_in_an_index():
    assert parse_expression("a./* 7 */0") == Index(Name("a"), Literal(0))


@pytest.mark.parametrize(
    "block",
    [
        "rule {\n inner {\n a = 1\n a = 2\n }\n}",
        'dynamic "rule" {\n for_each = []\n a = 1\n content {}\n}',
        'dynamic "rule" {\n for_each = []\n content {}\n content {}\n}',
    ],
)
def test_a_malformed_block_is_left_for_tofu_to_refuse(block):
    text = f'resource "aws_vpc" "v" {{\n{block}\n}}\n'
    assert rewritten(text) == text


def test_a_dynamic_block_keeps_its_numbers():
    assert "[1e3]" in rewritten('resource "a" "b" {\n dynamic "c" {\n for_each = [1e3]\n content {}\n }\n}\n')


def test_a_dynamic_block_in_json_is_left_out_at_any_depth():
    rule = {"tags": {"dynamic": "yes"}, "dynamic": {"step": {"for_each": [1], "content": {"n": "${step.value}"}}}}
    text = rewritten(json.dumps({"resource": {"a": {"b": {"rule": [rule]}}}}), parse_json)
    assert json.loads(text)["resource"]["a"]["b"] == {"rule": [{"tags": {"dynamic": "yes"}}]}


def test_a_very_large_number_can_be_sent():
    _, sent = msgpack.unpackb(msgpack.packb(from_plain({"sizes": [10**30, 1]})))
    assert sent == {"sizes": [str(10**30), 1]}

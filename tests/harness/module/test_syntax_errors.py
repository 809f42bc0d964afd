"""A syntax error is placed on a line of the file, and that line is shown."""

from pathlib import Path

import pytest

from fake_databricks import SetupError
from tofu_harness.module.native_syntax import parse_native

SOUND = "locals {\n  a = 1\n}\n"


@pytest.mark.parametrize(
    ("broken", "line_number", "line"),
    [
        ('resource "a" "b" {\n  name = "s\n}\n', 5, 'name = "s'),
        ('resource "a" "b" {\n  name = "s"\n\n', 4, 'resource "a" "b" {'),
        ('resource "a" "b" {\n  name = = 1\n}\n', 5, "name = = 1"),
    ],
)
def test_the_line_is_named(broken, line_number, line):
    with pytest.raises(SetupError) as refusal:
        parse_native((SOUND + broken).encode(), Path("main.tf"))
    assert str(refusal.value) == f"main.tf:{line_number}: broken HCL at or after: {line}"


def test_the_line_of_a_variables_file_is_not_shown():
    with pytest.raises(SetupError, match=r"a.tfvars:1: broken HCL at or after: \*\*\*$"):
        parse_native(b'login = "hunter2\n', Path("a.tfvars"))

"""Tofu itself judges whether an invented value meets its variable's validations."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fake_databricks import SetupError
from tofu_harness.module.expressions import constant
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.native_syntax import parse_expression

VALIDATIONS = [
    ("string", 'contains(["dev", "prod"], IT)'),
    ("string", "contains(keys(local.sizes), lower(IT))"),
    ("string", 'IT == "a" || IT == "b"'),
    ("string", 'can(regex("^[A-Z]{2}-[0-9]{3,}$", IT))'),
    ("string", r'can(regex("^(?i)https://[[:alnum:]-]+\\.(example|test)\\.org/?\\z", IT))'),
    ("string", r'can(regex("^\\d+\\.\\d+\\.x(-photon)?-scala2\\.1[23]$", IT))'),
    ("string", 'can(regex("^([a-z0-9]+-?)*$", IT)) && length(IT) >= 40'),
    ("string", 'length(IT) <= 3 && !can(regex("[A-Z]", IT))'),
    ("string", 'startswith(IT, "dbx-") && endswith(IT, ".json")'),
    ("string", 'length(regexall("^team_", IT)) > 0'),
    ("string", 'can(regex("[A-Z]", IT)) && can(regex("[0-9]", IT)) && length(IT) >= 12'),
    ("string", "can(cidrhost(IT, 0))"),
    ("string", 'length(split("/", IT)) >= 4'),
    ("string", "can(jsondecode(IT))"),
    ("string", "can(tonumber(IT))"),
    ("string", 'can(formatdate("YYYY", IT))'),
    ("number", "IT >= 10 && IT <= 120"),
    ("number", "IT < 0"),
    ("number", "IT > 0 && IT < 1"),
    ("number", "contains([7, 30], IT)"),
    ("bool", "IT == true"),
    ("list(string)", "length(IT) == 3 && length(distinct(IT)) == 3"),
    ("set(string)", 'alltrue([for each in IT : contains(["read", "write"], each)])'),
    ("list(string)", 'length(setsubtract(IT, ["a", "b"])) == 0'),
    ("map(string)", 'contains(keys(IT), "Owner")'),
    ("map(string)", 'alltrue([for key, value in IT : can(regex("^[A-Z]+$", key)) && length(value) < 5])'),
    ("object({ min = number, max = number })", "IT.min >= 2 && IT.max >= IT.min"),
    ("object({ a = optional(string), b = optional(string) })", "(IT.a != null) != (IT.b != null)"),
]


def module_with(folder, validations):
    blocks = [
        f'variable "v{number}" {{\n  type = {kind}\n  validation {{\n'
        f"    condition = {condition.replace('IT', f'var.v{number}')}\n"
        f'    error_message = "Refused."\n  }}\n}}\n'
        for number, (kind, condition) in enumerate(validations)
    ]
    (folder / "main.tf").write_text("".join(blocks) + "locals {\n  sizes = { small = 1, large = 1 + 1 }\n}\n")
    return folder


def test_invented_values_meet_their_validations(tofu, tmp_path):
    module = tofu(module_with(tmp_path, VALIDATIONS), assume=True, defer_init=True)
    module.plan()
    assert len([each for each in module.assumptions if each.kind == "variable"]) == len(VALIDATIONS)


def test_a_validation_that_cannot_be_met_says_that_the_value_was_assumed(tofu, tmp_path):
    module = tofu(module_with(tmp_path, [("string", 'md5(IT) == "0"')]), assume=True, defer_init=True)
    with pytest.raises(SetupError, match=r'(?s)main.tf:3.*assumed value.*var.v0 = "fakev0".*--var v0=VALUE'):
        module.plan()


def test_tofu_reads_a_text_as_it_was_written(tofu, tmp_path):
    texts = ["${a}", "$${a}", "$$${a}", "%{ if }", "%%{", "$%{", '"\\n\n\0😀', "$", "\u2028"]
    (tmp_path / "main.tf").write_text(f'output "texts" {{ value = {to_hcl(texts)} }}', encoding="utf-8")
    module = tofu(tmp_path)
    module.apply(verify=False)
    assert module.outputs() == {"texts": texts}


TEXTS = st.lists(st.sampled_from(['"', "\\", "$", "%", "{", "}", "\n", "\r", "\0", " ", "a", "é", "😀", "#"])).map(
    "".join
)


@given(
    st.recursive(
        TEXTS | st.booleans() | st.integers(),
        lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
        max_leaves=5,
    )
)
def test_a_value_is_read_back_as_it_was_written(value):
    assert constant(parse_expression(to_hcl(value))) == value

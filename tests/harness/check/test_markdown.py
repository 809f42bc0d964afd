"""The Markdown report, as a real CommonMark parser reads it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tofu_harness.assume.listing import Assumption
from tofu_harness.check.markdown.document import to_markdown
from tofu_harness.check.remarks import Remark
from tofu_harness.check.report import Report, Step
from tofu_harness.tofu.differences import UNKNOWN, Difference
from tofu_harness.tofu.plan import Change, Plan

MARKUP = [*"`*_[]()<>|\\#@!&~- \n\r\t\x1b\u2028\ud800a", "```", "~~~", "</details>", "<!--", "](x)", "&amp;", "\n# "]
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def plan_step(*changes, path="sales"):
    return Step(path, "plan", data=Plan({change.address: change for change in changes}, {}).to_json())


def update(address="a.b", **attributes):
    return Change(address, "a", "update", {path: Difference(*values) for path, values in attributes.items()})


def finding(text, rule="data-loss"):
    return Remark(rule, text, text, text, text, 1, "Mend it.", True, text)


def report_that_says(text):
    """Puts one text wherever a user's text can stand."""
    replaced = Change(text, "a", "replace", {text: Difference(text, f"{text}2")}, (text,), text, text, text)
    privilege = {"principal": text, "on": text, "change": "gains", "privileges": [text]}
    steps = [
        Step(text, "base", summary=text, details=[text], skipped=True),
        plan_step(replaced, path=text),
        Step(text, "apply", data={"privileges": [privilege], "losses": [{"address": f"{text}2", "message": text}]}),
        Step(f"{text}2", "build", ok=False, summary=text, details=[text]),
    ]
    assumptions = {text: [Assumption("variable", text, text, text)]}
    return Report("tofu", "a provider", steps, [text], [finding(text)], False, text, assumptions, text, [text])


def all_but_code(report):
    """Gives the kind of each element, and all text that is not code."""
    elements = []
    for token in PARSER.parse(to_markdown(report).decode()):
        for each in token.children or [token]:
            elements.append((each.type, "" if each.type in ("code_inline", "fence") else each.content))
    return elements


@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=12).map("".join))
def test_users_text_makes_no_element_and_stands_only_in_code(text):
    assert all_but_code(report_that_says(text)) == all_but_code(report_that_says("plain"))


def test_users_text_is_shown_as_it_is():
    text = "`<b>@everyone</b> | *a* \\ ```"
    spans = [
        each for token in PARSER.parse(to_markdown(report_that_says(text)).decode()) for each in token.children or ()
    ]

    assert [each.content for each in spans if each.type == "code_inline"].count(text) >= 10


def test_the_verdict_comes_first_and_the_sections_in_their_order():
    headings = re.findall(r"(?m)^#+ (.*)", to_markdown(report_that_says("x")).decode())

    assert headings == [
        "❌ Failed: 1 of 4 steps, and the change loses data, and the base does not apply",
        *("Counts", "What is lost", "What failed", "Bases that do not apply", "Changes", "Privileges", "Findings"),
        *("Builds", "Warnings", "Assumed", "Skipped, since the change does not reach them"),
    ]


@pytest.mark.parametrize(
    ("findings", "strict", "verdict"),
    [
        ([], True, "✅ Passed"),
        ([finding("x", "tofu-warning")], False, "⚠️ Passed, with 1 finding"),
        ([finding("x")], False, "⚠️ Passed, but the change loses data"),
        ([finding("x", "job-replaced")], True, "❌ Failed: 1 finding under `--strict`, and a job is replaced"),
    ],
)
def test_the_verdict(findings, strict, verdict):
    report = Report("tofu", "a provider", [plan_step()], findings=findings, strict=strict)

    assert to_markdown(report).decode().splitlines()[0] == f"## {verdict}"


def test_a_change_shows_before_and_after_and_what_forces_it():
    attributes = {"id": Difference("1", UNKNOWN), "size": Difference(1, 2), "path": Difference("/a", "/b")}
    steps = [plan_step(update(sql=("x" * 5000 + "old", "x" * 5000 + "new")), update("c.d", job=(7, UNKNOWN)))]
    steps.append(plan_step(Change("e.f", "e", "replace", attributes, ("path",))))

    text = to_markdown(Report("tofu", "a provider", steps)).decode()

    assert text.index("**Replace** `e.f`, forced by `path`") < text.index("**Update**")
    assert '  - path = "/a"\n  + path = "/b"  # forces replacement\n  - size = 1\n  + size = 2\n  ```' in text
    assert re.search(r'- sql = \[4901 characters that are the same \.\.\.\]x+old"\n  \+ sql = .*xnew"', text)
    assert "- job = 7\n  + job = (known after apply)" in text


@pytest.mark.parametrize("count", [40, 300, 5000])
def test_a_large_report_fits_a_comment_and_says_what_it_cut(count):
    changes = [update(f"a.r{index}", one=("é" * 900, "b"), two=("c" * 900, "d")) for index in range(count)]
    findings = [finding(f"{index} {'w' * 300}", "tofu-warning") for index in range(count)]
    steps = [plan_step(*changes, Change("t.gone", "t", "delete", {})), Step("sales", "build", summary="nightly")]
    report = Report("tofu", "a provider", steps, findings=[*findings, finding("the last found")])

    written = to_markdown(report)

    text = written.decode()
    assert 55_000 < len(written) <= 65_536
    assert "**Destroy** `t.gone`" in text and "the last found" in text and "`nightly`" in text
    of_changes = text.partition("### Changes")[2].partition("###")[0]
    left_out = re.search(r"the last (\d+) of these", of_changes)
    assert of_changes.count("**Update**") + int(left_out[1] if left_out else 0) == count
    assert of_changes.count("```diff") + int(re.search(r"the details of (\d+)", of_changes)[1]) == of_changes.count(
        "**Update**"
    )


def test_a_report_is_whole_up_to_the_last_byte_of_its_limit():
    changes = [update(f"a.r{index}", one=("é" * 90, "b")) for index in range(20)]
    report = Report("tofu", "a provider", [plan_step(*changes)], findings=[finding("é" * 400)])
    whole = to_markdown(report)

    assert to_markdown(report, len(whole)) == whole and b"Cut to fit" not in whole
    for limit in range(1500, len(whole), 7):
        written = to_markdown(report, limit)
        assert len(written) <= limit and b"Cut to fit" in written

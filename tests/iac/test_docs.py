"""The manual's examples print what its pages show, its links lead somewhere, and its reference is current."""

import re
import shlex

import pytest

import page_examples
import reference_page
from fake_databricks import Workspace
from fake_databricks.cli import main as fake_databricks_command
from page_examples import PAGES, ROOT, code_blocks, output_matches, run_examples
from support import write
from tofu_harness.cli import main as tofu_harness_command

COMMANDS = {"fake-databricks": fake_databricks_command, "tofu-harness": tofu_harness_command}


def each_page(pages=PAGES):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def blocks_in(page, *languages):
    return [block for block in code_blocks(page) if block.language in languages]


def pages_with(*languages):
    return [page for page in PAGES if blocks_in(page, *languages)]


@each_page(pages_with("console"))
def test_examples_print_what_is_shown(page, tmp_path):
    runs = list(run_examples(page, tmp_path))

    assert runs
    for run in runs:
        difference = f"$ {run.command}\n--- the page shows:\n{run.shown}--- it printed:\n{run.printed}"
        assert run.exit_code == run.shown_exit_code, difference
        assert run.prints_what_is_shown, difference


@each_page(pages_with("python", "hcl"))
def test_every_program_and_module_is_run_by_a_command(page):
    commands = "".join(block.text for block in blocks_in(page, "console"))
    for block in blocks_in(page, "python", "hcl"):
        assert block.file_name, f"this block's first line must name its file:\n{block.text}"
        assert block.file_name.split("/")[0] in commands


@each_page([page for page in pages_with("yaml") if page.name != "ci.md"])  # tests/lanes runs that page's files.
def test_workspace_files_are_read(page, tmp_path):
    for block in blocks_in(page, "yaml"):
        if "fluidVersion" not in block.text:
            file = write(tmp_path, {"workspace.yaml": block.text}) / "workspace.yaml"
            assert Workspace(file).settings != Workspace().settings


@each_page(pages_with("sh"))
def test_commands_that_are_not_run_have_real_targets_and_options(page):
    """These commands install, serve for ever, or need a real workspace."""
    makefile = (ROOT / "Makefile").read_text()
    for block in blocks_in(page, "sh"):
        for line in block.text.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "make":
                assert re.search(rf"(?m)^{arguments[0]}:", makefile), line
            elif program in COMMANDS:
                subcommand = COMMANDS[program].commands[arguments[0]]
                options = {option for parameter in subcommand.params for option in parameter.opts}
                assert {argument for argument in arguments if argument.startswith("--")} <= options, line


def anchors_of(page):
    prose = re.sub(r"(?ms)^(```+).*?^\1$", "", page.read_text())
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page()
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in anchors_of(target), f"{path}#{anchor}"


@each_page([page for page in PAGES if page.name != "README.md"])
def test_the_readme_links_to_every_page(page):
    assert f"]({page.relative_to(ROOT)})" in (ROOT / "README.md").read_text()


def test_the_reference_is_current():
    assert reference_page.render() == reference_page.TARGET.read_text(), "run: python tools/reference_page.py"


def test_the_reference_has_every_exported_name_and_command():
    page = reference_page.render()
    for package in reference_page.PACKAGES:
        for name in package.__all__:
            assert f"\n### {name}\n" in page
    for program, group in COMMANDS.items():
        for name in group.commands:
            assert f"\n### {program} {name}\n" in page


@pytest.mark.parametrize(
    ("shown", "printed", "matches"),
    [
        ("http://127.0.0.1:1 (0.2s)\n", "http://127.0.0.1:40000 (11.0s)\n", True),
        ("10:00:00.001 in /tmp/tofu-harness-a1/x\n", "23:59:01.500 in /var/tmp/tofu-harness-b_2/x\n", True),
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("at ... now\n", "at /some/path now\n", True),
        ("at ... now\n", "at one\ntwo now\n", False),
        ("+1 ~0 -0\n", "+2 ~0 -0\n", False),
        ("FAILED after 12s\n", "FAILED after 13s\n", False),
        ("a\n", "a\na warning\n", False),
        ("", "a\n", False),
    ],
)
def test_only_what_varies_may_differ(shown, printed, matches):
    assert output_matches(shown, printed) is matches


def test_an_update_rewrites_only_stale_output(tmp_path):
    page = write(tmp_path, {"page.md": "```console\n$ echo new\nold\n$ echo kept\nk...\n```\n"}) / "page.md"

    page_examples.update(page)

    assert page.read_text() == "```console\n$ echo new\nnew\n$ echo kept\nk...\n```\n"

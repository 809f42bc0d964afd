"""What a check leaves for a CI run: annotations, the step summary, the Markdown file and the pages."""

import json
from pathlib import Path

from checkouts import changed, reported, schema, table
from support import check, module, write

REFUSED = schema("lost").replace('"main"', '"nowhere"')


def commands_in(output):
    """Reads a log as GitHub's runner does."""
    commands = []
    resume = None
    for line in map(str.strip, output.splitlines()):
        if resume:
            resume = None if line == resume else resume
        elif line.startswith("::stop-commands::"):
            resume = f"::{line.rpartition('::')[2]}::"
        elif line.startswith("::"):
            commands.append(line)
    assert resume is None
    return commands


def test_a_finding_is_annotated_at_its_line_in_the_repository_and_summarised(tmp_path):
    top = changed(tmp_path / "a, b", [table("id", "total")], [table("id")])
    summary = write(tmp_path, {"summary.md": "An earlier command's.\n"}) / "summary.md"
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary), "GITHUB_WORKSPACE": str(tmp_path)}

    done = check(".", "--base", "main", "--markdown", tmp_path / "out.md", cwd=top / "sales", **github)

    (annotation,) = commands_in(done.stdout)
    assert annotation.startswith("::warning title=data-loss,file=sales/main.tf,line=7::databricks_sql_table.orders: ")
    markdown = (tmp_path / "out.md").read_text()
    assert markdown.startswith("## ⚠️ Passed, but the change loses data\n")
    assert summary.read_text() == f"An earlier command's.\n\n{markdown}"


def test_errors_are_annotated_and_a_modules_text_is_no_command(tmp_path):
    forged = 'precondition {\n condition = path.module == ""\n error_message = "100%\\n::error::forged"\n}'
    module(tmp_path / "a,b", f'resource "terraform_data" "a" {{\n lifecycle {{\n {forged}\n}}\n}}')
    module(tmp_path / "broken", "resource {{{")
    module(tmp_path / "refused", REFUSED)

    done = check("--each", ".", "--json", cwd=tmp_path, GITHUB_ACTIONS="true", GITHUB_WORKSPACE=str(tmp_path))

    assert not json.loads(done.stdout)["ok"]
    first, second, third = commands_in(done.stderr)
    assert first.startswith("::error title=a%2Cb%3A plan failed,file=a%2Cb/main.tf,line=9::")
    assert "100%25%0A" in first
    assert second.startswith("::error title=broken%3A input failed,file=broken/main.tf,line=")
    assert third.startswith("::error title=") and ",file=refused/main.tf,line=7::databricks_schema.lost: " in third


def test_no_earlier_markdown_outlives_a_wrong_call(tmp_path):
    for arguments in (["missing"], ["missing", "--no-such-option"]):
        write(tmp_path, {"out.md": "## ✅ Passed"})

        assert check(*arguments, "--markdown", "out.md", cwd=tmp_path).returncode == 2

        assert (tmp_path / "out.md").read_text().startswith("## ❌ Failed: the check could not run\n")


def test_the_pages_of_a_failed_check_are_kept_as_they_were_before_the_destroy(tmp_path):
    module(tmp_path / "fails", schema("made"), REFUSED)
    module(tmp_path / "passes", schema())

    report = reported("--each", ".", "--pages", "kept/pages", cwd=tmp_path, code=1)

    (kept,) = (step for step in report["steps"] if step["name"] == "pages")
    folder = tmp_path / Path(kept["index"]).parent
    assert kept["path"] == "fails" and list(folder.parent.iterdir()) == [folder] and (folder / "index.html").is_file()
    assert any("made" in page.read_text() for page in folder.glob("*catalog*.html"))


def test_a_step_summary_that_is_full_is_left_as_it_is(tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("a" * (2**20 - 20))

    done = check(tmp_path / "nowhere", GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(summary))

    assert "The step summary is full" in done.stdout and summary.stat().st_size == 2**20 - 20

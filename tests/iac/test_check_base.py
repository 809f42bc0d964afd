"""`check --base`, on real git repositories."""

import json
import re
import shlex
import shutil

import pytest

from checkouts import changed, commit, found, git, plan_counts, reported, schema, table
from support import REQUIRED, check, module, write

JOB = """
resource "databricks_job" "{name}" {{
  name = "{name}"
  task {{
    task_key = "a"
    notebook_task {{ notebook_path = "{path}" }}
  }}
}}
"""
NOTEBOOK = """
resource "databricks_notebook" "load" {
  path           = "/Shared/load"
  language       = "PYTHON"
  content_base64 = base64encode("1")
}
"""


def everything_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_the_change_is_checked_and_the_checkout_is_not_touched(tmp_path):
    repository = tmp_path / "my repository"
    call = REQUIRED + 'module "child" { source = "../modules/child" }\n'
    child = schema(comment='${trimspace(file("../note.txt"))}').replace('\\"', '"')
    module(repository / "modules/child", child, 'output "where" { value = 1 }')
    write(repository, {"live/main.tf": call, "note.txt": "old", ".gitattributes": "note.txt export-ignore\n"})
    commit(repository)
    write(repository, {"note.txt": "new", "live/more.tf": schema("more"), "live/main.tf": call})
    git(repository, "add", "note.txt")
    before = everything_in(repository)

    report = reported("--each", "live", "--base", "main", cwd=repository)

    assert everything_in(repository) == before
    assert [step["name"] for step in report["steps"]] == ["base", "init", "plan", "apply", "re-plan", "destroy"]
    assert plan_counts(report) == {"live": "+1 ~1 -0"} and 'comment: "old" -> "new"' in report["text"]
    assert report["base"] == f"main ({git(repository, 'rev-parse', '--short=7', 'HEAD')})"


def test_an_equal_module_plans_no_change_with_crlf_ignored_files_and_its_own_path(tmp_path):
    text = 'variable "owner" {}\n' + schema(comment="${var.owner} ${abspath(path.module)} ${file(local.note)}")
    module(tmp_path / "sales", text, 'locals { note = "${path.module}/../notes/a.txt" }')
    files = {".gitignore": "*.tfvars\n", "sales/terraform.tfvars": 'owner = "me"', "notes/a.txt": b"a\r\nb\r\n"}
    commit(write(tmp_path, files | {".gitattributes": "*.txt text eol=crlf\n"}))

    report = reported(".", "--base", "HEAD", "--expect", "+0 ~0 -0", "--strict", cwd=tmp_path / "sales")

    assert plan_counts(report) == {".": "+0 ~0 -0"}


def test_new_moved_deleted_and_untouched_modules(tmp_path):
    module(tmp_path / "old", table("id", "total"))
    module(tmp_path / "gone", schema("gone"), 'resource "databricks_secret_scope" "keys" { name = "keys" }')
    module(tmp_path / "quiet", schema("quiet"), 'variable "only_here" {}')
    commit(tmp_path)
    shutil.rmtree(tmp_path / "old")
    shutil.rmtree(tmp_path / "gone")
    module(tmp_path / "teams/moved", table("id"))
    module(tmp_path / "fresh", schema("fresh"))

    report = reported("--each", ".", "--base", "main", "--var", "only_here=1", cwd=tmp_path)

    assert plan_counts(report) == {"fresh": "+1 ~0 -0", "gone": "+0 ~0 -2", "teams/moved": "+0 ~1 -0"}
    assert report["not_reached"] == ["quiet"] and "Skipped 1 module" in report["text"]
    assert "before it moved from old" in report["text"] and "so it is new" in report["text"]
    assert [(each["file"], each["line"], each["address"]) for each in report["findings"]] == [
        ("gone/main.tf", 6, "databricks_schema.gone"),
        ("gone/main.tf", 11, "databricks_secret_scope.keys"),
        ("teams/moved/main.tf", 7, "databricks_sql_table.orders"),
    ]


def test_a_change_that_reaches_no_module_checks_nothing_and_says_so(tmp_path):
    write(changed(tmp_path, [schema()], [schema()]), {"README.md": "words"})

    report = reported("--each", ".", "--base", "main", "--markdown", tmp_path / "out.md", cwd=tmp_path)

    assert report["steps"] == [] and report["text"].startswith("Nothing to check")
    assert (tmp_path / "out.md").read_text().startswith("## Nothing to check")


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ("resource {{{", "sales/main.tf"),
        (schema("half") + schema("other").replace('"main"', '"nowhere"'), "sales/main.tf:11: databricks_schema.other"),
    ],
    ids=["unreadable", "half applied"],
)
def test_a_base_that_does_not_apply_is_said_and_the_new_version_is_checked_alone(tmp_path, broken, reason):
    changed(tmp_path, [broken], [schema("half")])

    report = reported("sales", "--base", "main", "--junit", tmp_path / "out.xml", cwd=tmp_path)

    base = report["steps"][0]
    assert base["skipped"] and reason in "\n".join(base["details"]) and "tofu-harness-" not in report["text"]
    assert plan_counts(report) == {"sales": "+1 ~0 -0"} and report["refusals"] == []
    assert "The base does not apply for sales" in report["text"].splitlines()[-1]
    assert "<skipped" in (tmp_path / "out.xml").read_text()


def test_under_strict_a_change_that_is_not_checked_fails_unless_it_may_lose_data(tmp_path):
    changed(tmp_path, ['variable "old" {}', schema()], ['variable "new" {}', schema("other")])
    arguments = ("--each", ".", "--base", "main", "--strict", "--var", "new=1")

    assert found(reported(*arguments, cwd=tmp_path, code=1)) == [("change-not-checked", None)]
    assert found(reported(*arguments, "--allow-data-loss", cwd=tmp_path)) == []
    assert ("data-loss", "databricks_schema.sales") in found(reported(*arguments, "--var=old=1", cwd=tmp_path, code=1))


def test_the_findings_are_those_that_stand_after_the_change(tmp_path):
    untouched = JOB.format(name="untouched", path="/Shared/missing")
    failing_check = 'check "c" {\n assert {\n condition = databricks_job.mended.name == ""\n error_message = "no"\n}\n}'
    before = [untouched, JOB.format(name="mended", path="/Shared/lod"), NOTEBOOK, failing_check]
    changed(tmp_path, before, [NOTEBOOK, JOB.format(name="mended", path="/Shared/load"), untouched])

    report = reported("sales", "--base", "main", cwd=tmp_path)

    assert found(report) == [("task-notebook-exists", "databricks_job.untouched")]
    assert (report["findings"][0]["file"], report["findings"][0]["line"]) == ("sales/main.tf", 27)


def test_removing_what_an_untouched_job_names_is_a_finding(tmp_path):
    job = JOB.format(name="load", path="/Workspace/Shared/load")
    changed(tmp_path, [NOTEBOOK, job], [job])

    report = reported("sales", "--base", "main", "--strict", cwd=tmp_path, code=1)

    assert found(report) == [("removed-but-named", "databricks_job.load")]


def test_a_base_borrows_the_assumptions_that_the_change_adds(tmp_path):
    text = 'variable "comment" {}\n' + schema(comment="${var.comment}")
    write(changed(tmp_path, [text], [text]), {"sales/.tofu-harness/variables.tfvars": 'comment = "a"'})

    report = reported("sales", "--base", "main", cwd=tmp_path)

    assert plan_counts(report) == {"sales": "+0 ~0 -0"}
    assert [each["subject"] for each in report["assumptions"]] == ["sales/.tofu-harness"]


def test_a_child_in_a_submodule_is_taken_at_the_bases_commit(tmp_path):
    library = commit(module(tmp_path / "library", schema(comment="old")))
    top = commit(module(tmp_path / "top/live", 'module "a" { source = "../vendor" }').parent)
    git(top, "submodule", "add", str(library), "vendor")
    commit(top)
    commit(module(top / "vendor", schema(comment="new")))

    assert plan_counts(reported("--each", ".", "--base", "main", cwd=top)) == {"live": "+0 ~1 -0"}


@pytest.mark.parametrize("ref", ["origin/main", "main", "HEAD~1", "the first commit"])
def test_a_shallow_clone_is_told_a_cure_that_works(tmp_path, ref):
    origin = changed(tmp_path / "origin", [schema()], [schema(comment="new")])
    ref = git(origin, "rev-parse", "HEAD") if " " in ref else ref
    git(origin, "switch", "--create", "feature")
    commit(origin)
    git(tmp_path, "clone", "--depth=1", f"file://{origin}", "clone")

    done = check("sales", "--base", ref, cwd=tmp_path / "clone")

    assert done.returncode == 2 and "shallow" in done.stderr and "fetch-depth: 0" in done.stderr
    git(tmp_path / "clone", *shlex.split(re.search("`git (.*?)`", done.stderr)[1]))
    assert git(tmp_path / "clone", "rev-parse", ref) == git(origin, "rev-parse", "main")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sales", "--base", "nowhere"], "has no such revision"),
        (["sales", "--base=--output=x"], "has no such revision"),
        (["sales", "--base", ""], "--base is empty"),
        ([".", "--base", "main"], "add --each"),
        (["sails", "--base", "main"], "sails: no module or contract is there"),
        (["--each", "empty", "--base", "main"], "empty: no module or contract is there"),
        (["sales", "sales", "--base", "main"], "give one PATH"),
        (["--each", ".", "--base", "main", "--expect", "+0 ~0 -0"], "--each takes none"),
        (["sales", "--base", "main", "--var", "typo=1"], "no PATH declares this variable"),
        (["../outside", "--base", "main"], "to be in a git checkout"),
    ],
)
def test_a_wrong_call_is_refused(tmp_path, arguments, message):
    repository = changed(tmp_path / "repository", [schema()], [schema()])
    (repository / "empty").mkdir()
    module(tmp_path / "outside", schema())

    done = check(*arguments, cwd=repository, GIT_CEILING_DIRECTORIES=str(tmp_path))

    assert done.returncode == 2 and message in done.stderr, done.output


def test_without_a_base_each_searches_a_folder_that_is_no_module(tmp_path):
    module(tmp_path / "live", 'module "a" {\n source = "../child"\n name = "a"\n}')
    module(tmp_path / "child", 'variable "name" {}', schema(comment="${var.name}"))
    module(tmp_path / ".terraform/modules/a", schema())

    assert plan_counts(reported("--each", ".", cwd=tmp_path)) == {"live": "+1 ~0 -0"}


def test_a_change_that_cannot_be_planned_fails_once(tmp_path):
    changed(tmp_path, [table('name = "id"\ntype = "bigint"')], [table("id")])

    report = reported("sales", "--base", "main", cwd=tmp_path, code=1)

    assert [(step["name"], step["ok"]) for step in report["steps"]] == [("base", True), ("init", True), ("plan", False)]
    assert (report["steps"][-1]["file"], report["steps"][-1]["line"]) == ("sales/main.tf", 7)


def test_a_change_to_a_var_file_is_a_change(tmp_path):
    text = 'variable "name" {}\n' + schema().replace('name = "sales"', "name = var.name")
    module(tmp_path / "sales", text)
    module(tmp_path / "twin", text)
    commit(write(tmp_path, {"prod.tfvars": 'name = "old"'}))
    write(tmp_path, {"prod.tfvars": 'name = "new"\ntypo = 1'})

    report = reported("--each", ".", "--base", "main", "--var-file", "prod.tfvars", cwd=tmp_path)

    assert plan_counts(report) == {"sales": "+1 ~0 -1", "twin": "+1 ~0 -1"}
    assert {(each["rule"], each["file"]) for each in report["findings"]} == {
        ("data-loss", "sales/main.tf"),
        ("data-loss", "twin/main.tf"),
        ("tofu-undeclared-variable", "prod.tfvars"),
    }
    assert "tofu-harness-" not in json.dumps(report)


def test_ignored_files_and_var_files_move_with_their_module(tmp_path):
    module(tmp_path / "old", 'variable "a" {}\nvariable "b" {}', schema(comment="${var.a} ${var.b}"))
    files = {".gitignore": "terraform.tfvars", "old/terraform.tfvars": "a = 1", "old/prod.tfvars": "b = 2"}
    git(commit(write(tmp_path, files)), "mv", "old", "new")
    write(tmp_path, {"new/prod.tfvars": "b = 3"})

    report = reported(tmp_path / "new", "--base", "main", "--var-file", tmp_path / "new/prod.tfvars")

    assert 'comment: "1 2" -> "1 3"' in report["text"]


def test_expect_holds_for_a_deleted_module(tmp_path):
    shutil.rmtree(changed(tmp_path, [schema()], []) / "sales")

    report = reported("sales", "--base", "main", "--expect", "+0 ~0 -0", cwd=tmp_path, code=1)

    assert "expected +0 ~0 -0, but" in report["text"]


def test_the_bases_findings_follow_renames_moves_and_updates(tmp_path):
    def job(address, name, path):
        return JOB.format(name=address, path=path).replace(f'name = "{address}"', f'name = "{name}"')

    def moved(old, new):
        return f"moved {{\n from = databricks_job.{old}\n to = databricks_job.{new}\n}}"

    before = [NOTEBOOK, *(job(name, name, "/Shared/lod") for name in "abcd"), schema(storage_root="s3://b/sales")]
    after = [NOTEBOOK, job("a", "renamed", "/Shared/load"), schema(storage_root="s3://b/sales", comment="new")]
    after += [job("b2", "b", "/Shared/load"), moved("b", "b2"), job("c2", "c", "/Shared/lod"), moved("c", "c2")]
    changed(tmp_path, before, [*after, job("d2", "d", "/Shared/load")])

    report = reported("sales", "--base", "main", "--allow-data-loss", cwd=tmp_path)

    assert found(report) == found(reported("sales", cwd=tmp_path))
    assert sorted(found(report)) == [
        ("storage-path-in-location", "databricks_schema.sales"),
        ("task-notebook-exists", "databricks_job.c2"),
    ]

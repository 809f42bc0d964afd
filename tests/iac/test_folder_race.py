"""The provider's race to make a notebook's folder. A fault brings it about on demand."""

import json

import pytest

from support import SCHEMA, check, module, write
from tofu_harness import CheckFailed, TofuError

MESSAGE = "The parent folder (/Shared) does not exist."
LOST_RACE = {"status": 404, "error_code": "RESOURCE_DOES_NOT_EXIST", "message": MESSAGE}
NOTEBOOKS = """
    resource "databricks_notebook" "n" {
      for_each       = toset(["a", "b", "c", "d", "e", "f"])
      path           = "/Shared/${each.key}"
      language       = "PYTHON"
      content_base64 = base64encode("print(1)")
    }"""


def test_six_notebooks_in_a_new_folder_pass(tmp_path):
    done = check(module(tmp_path, NOTEBOOKS.replace("/Shared/", "/Shared/etl/")), "--expect", "+6 ~0 -0")
    assert done.returncode == 0, done.output


def test_a_lost_race_is_applied_once_more_with_a_warning(tmp_path):
    write(tmp_path, {"w.json": json.dumps({"faults": [{"route": "POST workspace/import", "times": 2, **LOST_RACE}]})})
    done = check(module(tmp_path / "m", NOTEBOOKS), "--workspace", tmp_path / "w.json", "--json")
    assert done.returncode == 0, done.output
    report = json.loads(done.stdout)
    [warning] = report["warnings"]
    assert "databricks_directory" in warning and "--parallelism 1" in warning and warning in done.stderr
    assert (report["steps"][2]["summary"], report["steps"][-1]["summary"]) == ("+6 ~0 -0", "-6, all gone")


def test_it_is_applied_only_once_more(fake_workspace, tofu, tmp_path):
    fake_workspace.faults.add(route="POST workspace/import", times=7, **LOST_RACE)
    with pytest.raises(TofuError, match="parent folder"):
        tofu(module(tmp_path, NOTEBOOKS)).apply()


@pytest.mark.parametrize("message", [MESSAGE, "Something else."])
def test_another_error_beside_it_is_not_retried(fake_workspace, tofu, tmp_path, message):
    fake_workspace.faults.add(route="POST workspace/import", **LOST_RACE)
    fake_workspace.faults.add(route="POST unity-catalog/schemas", status=400, message=message)
    with pytest.raises(TofuError):
        tofu(module(tmp_path, NOTEBOOKS, SCHEMA)).apply()
    assert len(fake_workspace.journal.calls("POST unity-catalog/schemas")) == 1


def test_the_second_apply_hides_no_change_that_follows_the_first(fake_workspace, tofu, tmp_path):
    fake_workspace.faults.add(route="POST workspace/import", **LOST_RACE)
    never_settles = 'resource "terraform_data" "d" { input = timestamp() }'
    deployment = tofu(module(tmp_path, NOTEBOOKS, never_settles))
    assert deployment.apply(verify=False).counts == "+7 ~0 -0"
    calls_before = len(fake_workspace.journal)
    with pytest.raises(CheckFailed, match=r"the plan after the apply is not empty.*\n~ terraform_data.d"):
        deployment.verify()
    assert len(fake_workspace.journal) == calls_before  # The change is remembered from the second apply's plan.

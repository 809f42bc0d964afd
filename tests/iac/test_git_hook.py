"""A check that runs in a git hook leaves the commit that is being made alone."""

from assumed import repository
from checkouts import commit, git
from support import check, module


def test_fetching_a_child_module_does_not_touch_the_hooks_repository(tmp_path):
    source = repository(tmp_path / "far", {"far.tf": 'resource "terraform_data" "d" {}'})
    clone = commit(module(tmp_path / "clone", f'module "far" {{ source = "{source}" }}'))
    index = clone / ".git/index"
    before = index.read_bytes()

    done = check(".", "--expect", "+1 ~0 -0", cwd=clone, GIT_DIR=str(clone / ".git"), GIT_INDEX_FILE=str(index))

    assert index.read_bytes() == before and git(clone, "status", "--porcelain") == ""
    assert done.returncode == 0, done.output

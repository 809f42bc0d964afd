"""The real pre-commit installs our hook from the example's configuration, and real commits run it."""

import pytest

from lane_support import DEPLOYED, EXAMPLES, HARMLESS, LANE_PROGRAMS, LOSES_DATA, REFUSED, Clone, run

CONFIGURATION = ".pre-commit-config.yaml"
PRE_COMMIT = LANE_PROGRAMS / "pre-commit"


@pytest.fixture(scope="module")
def laptop(tmp_path_factory, machine):
    return machine | {"PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("pre-commit"))}


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "our repository")


@pytest.fixture
def shell(clone, laptop):
    return lambda *arguments: run(*arguments, cwd=clone.folder, environment=laptop)


@pytest.fixture
def install_hook(clone, shell):
    def install():
        for subcommand in ("autoupdate", "install"):
            done = shell(PRE_COMMIT, subcommand)
            assert done.returncode == 0, done.stdout
        clone.git("add", "--all")

    clone.edit(DEPLOYED | {CONFIGURATION: (EXAMPLES / CONFIGURATION).read_text()})
    return install


@pytest.fixture
def deployed(clone, install_hook):
    install_hook()
    clone.git("commit", "--no-verify", "--message", "Deploy")


def test_a_first_commit_checks_every_module(shell, install_hook):
    install_hook()

    done = shell("git", "commit", "--message", "Start")

    assert done.returncode == 0, done.stdout
    assert "infra/sales" in done.stdout and "infra/staff" in done.stdout


def test_only_what_is_staged_is_checked_and_committed(clone, shell, deployed):
    clone.edit(HARMLESS)
    clone.git("add", "--all")
    clone.edit(LOSES_DATA)

    done = shell("git", "commit", "--message", "Describe the orders")

    assert done.returncode == 0, done.stdout
    assert "+0 ~1 -0" in done.stdout and "people" not in done.stdout
    assert clone.git("show", "--name-status", "--format=") == "M\tinfra/sales/main.tf"
    assert clone.git("status", "--porcelain", "--ignored") == "D infra/sales/refunds.tf"


def test_a_commit_that_only_deletes_a_file_is_stopped_for_its_lost_data(clone, shell, deployed):
    clone.edit(LOSES_DATA)

    done = shell("git", "commit", "--all", "--message", "Drop the refunds")

    assert done.returncode == 1, done.stdout
    assert "The schema 'main.refunds' is destroyed" in done.stdout
    assert clone.git("log", "--format=%s") == "Deploy"


def test_a_run_on_a_clean_tree_checks_what_is_committed(clone, shell, deployed):
    clone.edit(REFUSED)
    clone.git("add", "--all")
    clone.git("commit", "--no-verify", "--message", "Slip past the hook")

    done = shell(PRE_COMMIT, "run", "--all-files")

    assert done.returncode == 1, done.stdout
    assert "already exists" in done.stdout

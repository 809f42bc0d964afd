"""This module holds what the lanes' tests share: a user's repository, its changes, and a bare machine."""

import os
import shutil
import subprocess

from checkouts import schema
from support import REQUIRED, ROOT, write

EXAMPLES = ROOT / "examples/review"
PLACEHOLDER = "OWNER/fake-databricks"
LANE_PROGRAMS = ROOT / ".venv-lanes/bin"
"""`make test-lanes` installs pre-commit and check-jsonschema here."""

_TIMEOUT_SECONDS = 900
_SYSTEM_PROGRAMS = ("basename", "bash", "dirname", "env", "git", "mkdir", "mktemp", "sed", "sh", "uname")
_SETTINGS_OF_THE_TEST_RUN = (
    "CI_",
    "GIT_",
    "GITHUB_",
    "PRE_COMMIT",
    "PYTHON",
    "RUNNER_",
    "TOFU_HARNESS_",
    "VIRTUAL_ENV",
)
_GIT_SETTINGS = {
    "GIT_ALLOW_PROTOCOL": "file",  # Nothing may reach the placeholder's address.
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Ada",
    "GIT_AUTHOR_EMAIL": "ada@example.com",
    "GIT_COMMITTER_NAME": "Ada",
    "GIT_COMMITTER_EMAIL": "ada@example.com",
}

DEPLOYED = {
    "infra/sales/main.tf": REQUIRED + schema("orders"),
    "infra/sales/refunds.tf": schema("refunds"),
    "infra/staff/main.tf": REQUIRED + schema("people"),
}
# In a change, None deletes a file.
HARMLESS = {"infra/sales/main.tf": REQUIRED + schema("orders", comment="second")}
LOSES_DATA = {"infra/sales/refunds.tf": None}
REFUSED = {"infra/sales/again.tf": schema("orders").replace('"orders" {', '"again" {')}


def inherited_environment():
    """Keeps what leads to a package index, and drops what would tell a lane about the run of these tests."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS_OF_THE_TEST_RUN)}
    return kept | _GIT_SETTINGS


def bare_machine(folder):
    """Returns the environment of a machine that has git and a shell, but neither tofu nor this project."""
    programs = folder / "bin"
    programs.mkdir()
    for name in _SYSTEM_PROGRAMS:
        (programs / name).symlink_to(shutil.which(name))
    return inherited_environment() | {"PATH": str(programs), "TOFU_HARNESS_PROVIDER": "builtin"}


def run(*arguments, cwd, environment):
    """Runs a program. The result's `stdout` has both of its streams."""
    done = subprocess.run(
        arguments,
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=_TIMEOUT_SECONDS,
    )
    assert "Traceback" not in done.stdout, done.stdout
    return done


class Clone:
    """A clone is a git repository with files."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        done = run("git", *arguments, cwd=self.folder, environment=inherited_environment())
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def edit(self, change):
        for name, text in change.items():
            if text is None:
                (self.folder / name).unlink()
            else:
                write(self.folder, {name: text})

    def commit(self, change):
        self.edit(change)
        self.git("add", "--all")
        self.git("commit", "--message", "A change")
        return self.git("rev-parse", "HEAD")


class Forge:
    """A forge is a bare repository, as GitHub or GitLab holds it, with the clone of an author who pushes to it."""

    def __init__(self, folder, files=DEPLOYED):
        bare = folder / "origin.git"
        self.url = bare.as_uri()  # Git ignores a depth when it is given a plain path.
        self.author = Clone(folder / "author")
        self.author.git("init", "--bare", "--initial-branch=main", bare)
        self.author.git("remote", "add", "origin", self.url)
        self.first_commit = self.author.commit(files)
        self.author.git("push", "origin", "main")

    def push(self, branch, change):
        """Adds a commit to a branch, and returns it. A new branch starts from main."""
        if not self.author.git("branch", "--list", branch):
            self.author.git("branch", branch, "main")
        self.author.git("switch", branch)
        commit = self.author.commit(change)
        self.author.git("push", "origin", branch)
        return commit

    def trial_merge(self, branch):
        """Merges a branch into main as a forge does for a pull request, where main itself does not move."""
        self.author.git("switch", "--detach", "main")
        self.author.git("merge", "--no-ff", "--no-edit", branch)
        self.author.git("push", "--force", "origin", "HEAD:refs/pull/1/merge")
        return self.author.git("rev-parse", "HEAD")

    def check_out(self, commit, folder):
        """Makes a clone that holds this one commit, as a CI job does by default."""
        clone = Clone(folder)
        clone.git("remote", "add", "origin", self.url)
        clone.git("fetch", "--no-tags", "--depth=1", "origin", commit)
        clone.git("switch", "--detach", commit)
        return clone


def pull_request_event(base, head):
    return {"pull_request": {"base": {"sha": base}, "head": {"sha": head}}}

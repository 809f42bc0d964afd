"""This module holds what the tests of `check --assume` and `init` share."""

import shutil

from reports import line_with
from support import FIXTURES, command, write

ASSUMED = FIXTURES / "assumed"
HINT = "An assumed value may have caused this"


def copy_of(cloud, folder):
    """Copies one of the modules in `fixtures/assumed` into a folder, under its own name."""
    return shutil.copytree(ASSUMED / cloud, folder / cloud)


def contents_of(folder):
    """Returns the bytes of each file below a folder, and None for each folder."""
    return {str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def assumed(report, kind, path=None):
    """Returns a report's assumptions of one kind, each by its subject."""
    listed = [each for each in report["assumptions"] if path in (None, each["path"])]
    return {each["subject"]: each for each in listed if each["kind"] == kind}


def step(report, name):
    """Returns the last step of this name."""
    return [each for each in report["steps"] if each["name"] == name][-1]


def failure_of(report):
    """Returns all that the first failed step says."""
    failed = next(each for each in report["steps"] if not each["ok"])
    return "\n".join([failed["summary"], *failed["details"]])


def place_of(text, file, folder):
    """Returns `file:line` of the first line that has the text, as a command that runs in `folder` shows it."""
    return f"{file}:{line_with(text, folder / file)}"


def replace_in(file, old, new):
    text = file.read_text()
    assert old in text, text
    file.write_text(text.replace(old, new))


def repository(folder, files):
    """Commits the files to a new Git repository, and returns its source as a `module` block has it."""
    write(folder, files)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for arguments in (("init",), ("add", "."), (*identity, "commit", "-m", "First")):
        assert command("git", *arguments, cwd=folder).returncode == 0
    return f"git::file://{folder}"


def init(*arguments, code=0, **options):
    done = command("tofu-harness", "init", *arguments, **options)
    assert done.returncode == code, done.output
    return done.output

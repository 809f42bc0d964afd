"""Importing the library leaves a user's process as it was. Only our own command is set up for speed."""

import sys

import pytest

from support import command, write

PROGRAM = """
import gc, signal, sys, threading

def settings():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    hooks = (sys.excepthook, sys.unraisablehook, threading.excepthook)
    return handlers, hooks, gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()

before = settings()
sys.argv += ["added", "by", "the", "program"]
import tofu_harness.cli, tofu_harness.pytest_plugin
tofu_harness.cli.main(["check", "--help"], standalone_mode=False)
print("the same" if settings() == before else "changed")
"""


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        (["mine.py", "tofu-harness"], "the same"),
        (["-c", PROGRAM, "-m", "tofu_harness"], "the same"),
        (["-m", "package", "tofu_harness"], "the same"),
        (["tofu-harness"], "changed"),
    ],
    ids=["script", "text", "package", "ours"],
)
def test_only_our_own_command_changes_the_process(tmp_path, arguments, verdict):
    programs = dict.fromkeys(["mine.py", "package/__init__.py", "tofu-harness"], PROGRAM)
    write(tmp_path, programs | {"package/__main__.py": ""})

    done = command(sys.executable, *arguments, cwd=tmp_path)

    assert done.returncode == 0 and done.stdout.splitlines()[-1] == verdict, done.output

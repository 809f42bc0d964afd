"""This module sets Python up for our own commands, before their slow imports. It leaves any other program alone."""

import atexit
import gc
import os
import signal
import sys

_OUR_PROGRAMS = ("tofu-harness", "tofu_harness", "tofu_harness.shell.shim")
_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_USUAL_THRESHOLDS = gc.get_threshold()


def _program() -> str:
    """Returns the name of the script, or of the module that `python -m` is about to run."""
    if sys.argv[:1] == ["-m"] and len(sys.argv) <= len(sys.orig_argv):
        return sys.orig_argv[-len(sys.argv)]
    return os.path.basename(sys.argv[0]) if sys.argv else ""


def finish() -> None:
    """Collects garbage as usual from here on, but never searches what has been loaded so far."""
    if _IS_OUR_PROGRAM:
        gc.freeze()
        gc.set_threshold(*_USUAL_THRESHOLDS)


_IS_OUR_PROGRAM = _program() in _OUR_PROGRAMS
if _IS_OUR_PROGRAM:
    # Before and after a command's work there is nothing to clean up, so Ctrl-C may end it without a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imports make many objects and hardly any garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Python would search all that we loaded for garbage, on its way out.
    atexit.register(gc.freeze)

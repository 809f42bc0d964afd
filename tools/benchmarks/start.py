"""These rows measure what it costs to start a workspace and to keep it."""

import compileall
import importlib.util
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import Row, at_most, duration, faster, medians, seconds
from benchmarks.servers import BARE_FLASK, MINILAKE, OURS, Program, running, start_seconds
from fake_databricks import FakeDatabricks
from fake_databricks.api.routes import PREFIXES_BY_MODULE

_MAX_AGAINST_FLASK = 1.5
_COPIES = ("second", "third")
_LAUNCHER = """
from fake_databricks.api.routes import PREFIXES_BY_MODULE
from fake_databricks.cli import main

for module_name, prefixes in {copies!r}.items():
    PREFIXES_BY_MODULE[module_name] = prefixes
main()
"""


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        programs = (OURS, _with_three_times_the_routes(Path(folder)), BARE_FLASK, MINILAKE)
        ours, tripled, bare, peer = medians(15, *(partial(start_seconds, program) for program in programs))
    yield faster("Process start to first reply, against minilake", ours, peer, 3)
    yield at_most("The same, against bare Flask", ours, bare, _MAX_AGAINST_FLASK)
    yield at_most("The same with three times the routes, against bare Flask", tripled, bare, _MAX_AGAINST_FLASK)

    [cycle] = medians(200, partial(seconds, _start_and_stop))
    yield Row("Start and stop of a workspace inside a process", duration(cycle), "under 10 ms", cycle < 0.01)

    ours, peer = medians(1, partial(_idle_megabytes, OURS), partial(_idle_megabytes, MINILAKE))
    yield at_most("Resident memory when idle, against minilake", ours, peer, 0.5, "{:.0f} MB".format)


def _with_three_times_the_routes(folder: Path) -> Program:
    """Writes a program that serves two more copies of every module of routes, under `/second` and `/third`."""
    prefixes_by_copy = {}
    for module_name, prefixes in PREFIXES_BY_MODULE.items():
        spec = importlib.util.find_spec(module_name)
        assert spec and spec.origin
        source = Path(spec.origin).read_text(encoding="utf-8")
        for copy in _COPIES:
            copy_name = f"{copy}_{module_name.rpartition('.')[2]}"
            renaming = f"api.name = {copy_name!r}\napi.url_prefix = '/{copy}' + api.url_prefix\n"
            (folder / f"{copy_name}.py").write_text(source + renaming, encoding="utf-8")
            prefixes_by_copy[copy_name] = tuple(f"/{copy}{prefix}" for prefix in prefixes)
    launcher = folder / "launcher.py"
    launcher.write_text(_LAUNCHER.format(copies=prefixes_by_copy), encoding="utf-8")
    compileall.compile_dir(folder, quiet=1)

    program = Program([sys.executable, launcher, "serve", "--port"], OURS.health_path)
    with running(program) as server:
        server.call(f"GET /{_COPIES[-1]}/api/2.2/jobs/list")  # This raises unless the copies are really served.
    return program


def _start_and_stop() -> None:
    FakeDatabricks().start().stop()


def _idle_megabytes(program: Program) -> float:
    with running(program) as server:
        time.sleep(2)
        return server.resident_megabytes()

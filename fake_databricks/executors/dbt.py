"""Runs a dbt task's commands on a copy of its project, against this workspace's warehouse."""

import json
import os
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fake_databricks.core import documents
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.scheduling.task_runner import Done

MAX_LOG_BYTES = 5 * 2**20
_TARGET = "databricks_cluster"
_LOOK_SECONDS = 0.05


@dataclass(repr=False)
class DbtRun:
    program: Sequence[str]
    commands: Sequence[str]
    project: Mapping[str, bytes]
    profiles: Mapping[str, bytes] | None
    """The task's own `profiles_directory`, if it has one."""
    connection: Json
    environment: Mapping[str, str]

    def __call__(self, stop: threading.Event) -> Done:
        with (
            tempfile.TemporaryDirectory(prefix="fake-databricks-dbt-") as scratch,
            tempfile.TemporaryFile(buffering=0) as log,
        ):
            project, profiles = Path(scratch, "project"), Path(scratch, "profiles")
            _write(project, self.project)
            _write(profiles, self.profiles or {"profiles.yml": self._profile(project)})
            environment = {**self.environment, "HOME": scratch, "TMPDIR": scratch, "DBT_PROFILES_DIR": str(profiles)}
            error = None
            for command in self.commands:
                log.write(f"+ {command}\n".encode())
                if code := _run([*self.program, *shlex.split(command)[1:]], project, environment, log, stop):
                    error = f"Command '{command}' returned non-zero exit status {code}."
                    break
            log.seek(max(log.seek(0, os.SEEK_END) - MAX_LOG_BYTES, 0))
            return Done(error, log.read().decode(errors="replace"))

    def _profile(self, project: Path) -> bytes:
        """A project that cannot be read is left for dbt to complain about."""
        name = "default"
        with suppress(SetupError):
            name = documents.load(project / "dbt_project.yml")["profile"].text(name)
        output = {
            "type": "databricks",
            "threads": 4,
            "token": "{{ env_var('DBT_ACCESS_TOKEN') }}",
            "connect_retries": 0,
            **self.connection,
        }
        return json.dumps({name: {"target": _TARGET, "outputs": {_TARGET: output}}}).encode()


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _run(
    command: list[str], folder: Path, environment: Mapping[str, str], log: IO[bytes], stop: threading.Event
) -> int:
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
    ) as process:
        while process.poll() is None and not stop.wait(_LOOK_SECONDS):
            pass
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        return process.wait()

"""This module plays GitHub's runner for action.yml. It really runs the `run` steps, and stands in for the `uses` steps.

It knows only the keys and the expressions that the Action uses, and fails on any other.
"""

import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from lane_support import run

_EXPRESSION = re.compile(r"\$\{\{ (.*?) \}\}")
_COMPARISON = re.compile(r"(\S+) (==|!=) (\S+)")
_STEP_KEYS = {"id", "name", "if", "uses", "with", "run", "shell", "env", "continue-on-error"}
_PYTHON_THAT_NEEDS_ITS_LIBRARY = """#!/bin/sh
[ "${{LD_LIBRARY_PATH%%:*}}" = {library} ] || exit 127
exec {python} "$@"
"""


@dataclass
class ActionRun:
    """An action run is what one use of the Action has done so far."""

    inputs: dict[str, str]
    exit_code: int = 0
    log: str = ""
    summary: str = ""
    steps: dict[str, dict[str, str]] = field(default_factory=dict)
    """The outputs of each step that has an id."""
    outputs: dict[str, str] = field(default_factory=dict)
    saved_keys: list[str] = field(default_factory=list)
    artifact: list[str] = field(default_factory=list)
    """The files that were uploaded."""

    def value(self, expression):
        match expression.split("."):
            case ["inputs", name]:
                return self.inputs[name]
            case ["steps", step, "outputs", name]:
                return self.steps.get(step, {}).get(name, "")
        return re.fullmatch(r"'(.*)'", expression)[1]

    def fill(self, template):
        return _EXPRESSION.sub(lambda found: self.value(found[1]), str(template))

    def holds(self, condition):
        for comparison in condition.split(" && "):
            left, operator, right = _COMPARISON.fullmatch(comparison).groups()
            are_equal = self.value(left) == self.value(right)
            if are_equal != (operator == "=="):
                return False
        return True


class Runner:
    """A runner starts each job with an empty temporary folder. Only what was saved to the cache outlasts a job."""

    def __init__(self, folder, action_path, machine):
        self._action_path = action_path
        self._machine = machine
        self._temporary = folder / "runner temp"
        self._caches = folder / "caches"
        self._tools = folder / "tool cache"
        self._saved_paths = {}
        self.has_room_for_artifacts = True

    def use_action(self, workspace, inputs, event_name, event, **job_environment):
        action = yaml.safe_load((self._action_path / "action.yml").read_text())
        assert inputs.keys() <= action["inputs"].keys()
        job = ActionRun({name: about["default"] for name, about in action["inputs"].items()} | inputs)
        environment = self._start_job(workspace, event_name, event) | job_environment
        for step in action["runs"]["steps"]:
            assert step.keys() <= _STEP_KEYS
            if job.exit_code != 0 or ("if" in step and not job.holds(step["if"])):
                continue
            outputs = self._run_script(job, step, environment) if "run" in step else self._stand_in(job, step)
            if step.get("continue-on-error"):
                job.exit_code = 0
            if "id" in step:
                job.steps[step["id"]] = outputs
        job.outputs = {name: job.fill(about["value"]) for name, about in action["outputs"].items()}
        job.summary = Path(environment["GITHUB_STEP_SUMMARY"]).read_text()
        for name in ("GITHUB_ENV", "GITHUB_PATH"):
            assert not Path(environment[name]).read_text(), "the job's later steps must stay as they were"
        return job

    def _start_job(self, workspace, event_name, event):
        shutil.rmtree(self._temporary, ignore_errors=True)
        self._temporary.mkdir()
        environment = self._machine | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(self._action_path),
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_WORKSPACE": str(workspace),
            "RUNNER_TEMP": str(self._temporary),
        }
        for name in ("GITHUB_ENV", "GITHUB_EVENT_PATH", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"):
            (self._temporary / name).touch()
            environment[name] = str(self._temporary / name)
        Path(environment["GITHUB_EVENT_PATH"]).write_text(json.dumps(event))
        return environment

    def _run_script(self, job, step, environment):
        assert step["shell"] == "bash"
        output_file = Path(environment["GITHUB_OUTPUT"])
        output_file.write_text("")
        done = run(
            *("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", job.fill(step["run"])),
            cwd=environment["GITHUB_WORKSPACE"],
            environment=environment | {name: job.fill(value) for name, value in step["env"].items()},
        )
        job.log += f"== {step['name']}\n{done.stdout}"
        job.exit_code = done.returncode
        return dict(line.split("=", 1) for line in output_file.read_text().splitlines())

    def _stand_in(self, job, step):
        stand_ins = {
            "actions/setup-python": self._set_up_python,
            "actions/cache/restore": self._restore_cache,
            "actions/cache/save": self._save_cache,
            "actions/upload-artifact": self._upload_artifact,
        }
        action_name = step["uses"].partition("@")[0]
        return stand_ins[action_name](job, {name: job.fill(value) for name, value in step["with"].items()})

    def _set_up_python(self, job, inputs):
        assert inputs["update-environment"] == "False", "the job's later steps must keep their Python"
        python = self._tools / "bin/python"
        python.parent.mkdir(parents=True, exist_ok=True)
        library = shlex.quote(str(self._tools / "lib"))
        python.write_text(_PYTHON_THAT_NEEDS_ITS_LIBRARY.format(library=library, python=shlex.quote(sys.executable)))
        python.chmod(0o755)
        return {"python-path": str(python)}

    def _restore_cache(self, job, inputs):
        newest_first = [key for key, path in reversed(self._saved_paths.items()) if path == inputs["path"]]
        for prefix in (inputs["key"], *inputs.get("restore-keys", "").splitlines()):
            for key in newest_first:
                if key.startswith(prefix):
                    _link_tree(self._caches / key, inputs["path"])
                    return {"cache-hit": json.dumps(key == inputs["key"]), "cache-matched-key": key}
        return {}

    def _save_cache(self, job, inputs):
        _link_tree(inputs["path"], self._caches / inputs["key"])
        self._saved_paths[inputs["key"]] = inputs["path"]
        job.saved_keys.append(inputs["key"])

    def _upload_artifact(self, job, inputs):
        if not self.has_room_for_artifacts:
            job.exit_code = 1
            return
        folder = Path(inputs["path"])
        job.artifact = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def _link_tree(source, target):
    shutil.copytree(source, target, symlinks=True, copy_function=os.link)

"""This module runs each build in the workspace that holds its job. Importing it loads the SDK, which takes a second."""

from collections.abc import Callable, Mapping

from tofu_harness.driver.target import Target
from tofu_harness.runs.jobs import DeployedJob
from tofu_harness.runs.outcome import Outcome
from tofu_harness.runs.runner import BuildRunner
from tofu_harness.runs.selection import MissingJob, SelectedBuild
from tofu_harness.runs.wait_clock import WaitClock


class Builds:
    """This has a build runner for each workspace that a build has needed."""

    def __init__(self, target: Target, clock: WaitClock, environment: Mapping[str, str]) -> None:
        self._target = target
        self._clock = clock
        self._environment = environment
        self._runners: dict[str, BuildRunner] = {}

    def run(
        self, build: SelectedBuild, on_line: Callable[[str], None] = lambda line: None, *, full_refresh: bool = False
    ) -> Outcome:
        url = self._workspace_url(build.job)
        if url not in self._runners:
            self._runners[url] = BuildRunner(self._target.at(url).client().jobs, self._clock, self._environment)
        return self._runners[url].run(build, on_line, full_refresh=full_refresh)

    def _workspace_url(self, job: DeployedJob | MissingJob) -> str:
        """A job's own URL is never called: the state may be an old one, and an account block gives its own host."""
        target = self._target
        if target.real or isinstance(job, MissingJob) or job.url.startswith(f"{target.url}/"):
            return target.url
        for workspace in target.hosts().visible().workspaces:
            if workspace.workspace_id == job.workspace_id or job.url.startswith(f"{workspace.url}/"):
                return workspace.url
        return target.url

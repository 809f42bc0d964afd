"""This module holds the value that says how a build ended."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, NewType

ServiceResult = NewType("ServiceResult", str)
"""A result as the service reported it. The service may add results, so they are not listed."""

KnownResult = Literal[
    "SUCCESS",
    "FAILED",
    "CANCELED",  # The harness also gives this when it cancels a run on a signal.
    "TIMEDOUT",  # The harness also gives this when it cancels a run at its own time limit.
    "CONTINUOUS",  # The job runs by itself, so no run was started.
    "SKIPPED",  # The harness also gives this when a signal came before the run was started.
    "REFUSED",  # A full refresh was asked for, and is not allowed.
    "NO_JOB",  # The state holds no job for the build, or several.
    "NOT_STARTED",  # Every call to start the run failed.
    "UNKNOWN",  # The run could not be read, and may still be going.
]

BuildResult = KnownResult | ServiceResult


class Outcome(NamedTuple):
    """An outcome says how one build ended."""

    name: str
    """The name of the build's job."""
    result: BuildResult
    """The run's result state; or `CONTINUOUS`, `SKIPPED`, `REFUSED`, `NO_JOB`, `NOT_STARTED` or `UNKNOWN`."""
    run_id: int | None = None
    """The run's id, if one was started."""
    page: str | None = None
    """The URL of the run's page, or of the job's page if there is no run."""
    lines: Sequence[str] = ()
    """The lines of the report on the build, with credentials masked."""

    @property
    def ok(self) -> bool:
        """This is true if the run succeeded, or if the job is continuous and needs no run."""
        return self.result in ("SUCCESS", "CONTINUOUS")

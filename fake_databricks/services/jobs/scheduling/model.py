"""This module defines a run and the attempts of its tasks. The scheduler changes them, and the views show them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from fake_databricks.control.endings import ActiveState, Ending
from fake_databricks.control.scripts import Play
from fake_databricks.core.clock import Timer
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.definition.graph import ConditionOutcome, TaskSelection
from fake_databricks.services.jobs.definition.saved_jobs import Job

RunTrigger = Literal["ONE_TIME", "PERIODIC", "CONTINUOUS", "RUN_JOB_TASK"]
"""A run's trigger is what started it: a request, a schedule or period, a continuous job, or another job's task."""
AttemptState = ActiveState | Literal["TERMINATED"]

_DEFAULT_PLAY = Play()


@dataclass(eq=False, repr=False, kw_only=True)
class Attempt:
    """An attempt is one try at a task, or at one iteration of a for-each task. The API calls it a task run."""

    run: "Run"
    run_id: int
    task: Json
    series: list["Attempt"]
    """Every attempt of this task or iteration, this one too."""
    number: int
    """Its place in `series`."""
    retries: int = 0
    """How many attempts came before it since the run started, or was last repaired."""
    loop: "Attempt | None" = None
    """For an iteration, the attempt of the for-each task that it belongs to."""
    loop_input: object = None

    state: AttemptState = "BLOCKED"
    state_message: str | None = None
    state_since: int
    milliseconds_by_state: dict[AttemptState, int] = field(default_factory=dict)
    """The time that it spent in each state that it has left."""
    started: bool = False
    """False while it waits, and for good if it is skipped."""
    start_time: int
    end_time: int = 0
    ending: Ending | None = None
    cleanups: list[Callable[[], None]] = field(default_factory=list)
    """These are called when it ends, the last one first."""

    resolved: Json = field(default_factory=dict)
    """The task's parameter fields, with their references resolved."""
    play: Play | None = None
    """What it does. Only a task that takes compute has a play, and only once it has started."""
    scripted: bool = False
    """Whether a script gave the play."""
    outcome: ConditionOutcome | None = None
    """What a condition task gave."""
    iterations: list[list["Attempt"]] = field(default_factory=list)
    """For a for-each task, the attempts of each iteration that has been scheduled."""
    child: "Run | None" = None
    """The run that a run-job task started."""

    @property
    def key(self) -> str:
        return str(self.task["task_key"])

    @property
    def play_or_default(self) -> Play:
        return self.play or _DEFAULT_PLAY


AttemptAction = Callable[[Attempt], None]


class RunPass(NamedTuple):
    """A pass is one go through a run's task graph: the original one, or a repair. This records one that has ended."""

    start_time: int
    end_time: int
    ending: Ending
    attempts: list[Attempt]


@dataclass(eq=False, repr=False, kw_only=True)
class Run:
    """A run is one execution of a job, with all its repairs."""

    run_id: int
    order: int
    """A run that was started later has a higher number. Lists are sorted and paged by it."""
    job: Job
    settings: Json
    """The job's settings as they were when the current pass began."""
    request: Json
    """The request that began the current pass."""
    trigger: RunTrigger
    creator: str
    caller: Attempt | None = None
    """The run-job task that started it."""
    start_time: int

    attempts: dict[str, list[Attempt]] = field(default_factory=dict)
    """Every attempt of each task, by the task's key."""
    downstream: dict[str, list[str]] = field(default_factory=dict)
    """The keys of the tasks that depend on each task."""
    earlier_passes: list[RunPass] = field(default_factory=list)
    repair_ids: list[int] = field(default_factory=list)

    pass_start: int
    """When the current pass began."""
    pass_attempts: list[Attempt] = field(default_factory=list)
    """The attempts that the current pass has made, with those of its iterations."""
    selection: TaskSelection | None = None
    """The tasks that the current pass runs, or None if it runs all."""
    unfinished: dict[str, int] = field(default_factory=dict)
    """For each task that has not ended for good, how many of its dependencies have not either."""
    scripts: set[int] = field(default_factory=set)
    """The scripts that the current pass has played."""

    state: ActiveState = "QUEUED"
    mirrored_attempt: Attempt | None = None
    """The attempt whose state and message the run shows as its own, if there is one."""
    admitted_at: int | None = None
    """When it got one of its job's `max_concurrent_runs` places."""
    queue_duration: int = 0
    queue_reason: str | None = None
    ending: Ending | None = None
    end_time: int = 0
    deadline: Timer | None = None
    """The timer that ends its wait in the queue, times it out, or removes it from the history."""
    visible_changes: int = 0
    """How many changes there have been that a client who polls the run should get to see."""

    def latest(self, key: str) -> Attempt:
        return self.attempts[key][-1]

    def latest_attempts(self) -> list[Attempt]:
        return [series[-1] for series in self.attempts.values()]

    def all_attempts(self) -> list[Attempt]:
        return [attempt for series in self.attempts.values() for attempt in series]

    def cancel_deadline(self) -> None:
        if self.deadline:
            self.deadline.cancel()

    @property
    def job_parameters(self) -> dict[str, str]:
        """The job's parameters, with the values that the request gave in place of their defaults."""
        defaults = {each["name"]: each.get("default", "") for each in self.settings.get("parameters", ())}
        return defaults | dict(self.request.get("job_parameters", {}))

    @property
    def call_chain(self) -> list["Run"]:
        """This run, then the run whose run-job task started it, and so on."""
        if self.caller is None:
            return [self]
        return [self, *self.caller.run.call_chain]


class ProgressObserver(Protocol):
    """A progress observer is told when runs and attempts start and end. It must not change them."""

    def started(self, item: Run | Attempt) -> None:
        """A run has left its queue, or an attempt has begun."""

    def attempt_ended(self, attempt: Attempt) -> None:
        """An attempt has ended. Whether it is retried has not been decided yet."""

    def run_ended(self, run: Run) -> None:
        """A run has ended, and so have all its attempts."""


def run_of(item: Run | Attempt) -> Run:
    return item if isinstance(item, Run) else item.run

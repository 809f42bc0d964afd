"""A run, and the attempts of its tasks. The scheduler moves them; the views show them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from fake_databricks.control.endings import Ending
from fake_databricks.control.scripts import Play, Script
from fake_databricks.core.clock import Timer
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.definition.saved_jobs import Job


@dataclass(eq=False, repr=False)
class Attempt:
    run: "Run"
    run_id: int
    task: Json
    series: list["Attempt"]
    """Every attempt of this task or iteration, this one too."""
    number: int
    start_time: int
    entered: int
    loop: "Attempt | None" = None
    input: object = None
    retries: int = 0
    """How many attempts came before it since the run started, or was last repaired."""
    state: str = "BLOCKED"
    message: str | None = None
    started: bool = False
    ending: Ending | None = None
    end_time: int = 0
    spent: dict[str, int] = field(default_factory=dict)
    """Milliseconds in each state that it has left."""
    cleanups: list[Callable[[], None]] = field(default_factory=list)
    resolved: Json = field(default_factory=dict)
    play: Play | None = None
    scripted: bool = False
    outcome: str | None = None
    iterations: list[list["Attempt"]] = field(default_factory=list)
    child: "Run | None" = None

    @property
    def key(self) -> str:
        return str(self.task["task_key"])

    @property
    def played(self) -> Play:
        return self.play or Play()


class Pass(NamedTuple):
    """The original run or one repair, once the next repair has begun."""

    start_time: int
    end_time: int
    ending: Ending
    attempts: list[Attempt]


@dataclass(eq=False, repr=False)
class Run:
    run_id: int
    order: int
    job: Job
    settings: Json
    request: Json
    trigger: str
    creator: str
    start_time: int
    pass_start: int
    caller: Attempt | None = None
    """The run-job task that started it."""
    selection: dict[str, bool] | None = None
    downstream: dict[str, list[str]] = field(default_factory=dict)
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)
    created: list[Attempt] = field(default_factory=list)
    """Its attempts and iterations since it started, or was last repaired."""
    unfinished: dict[str, int] = field(default_factory=dict)
    """For each task that has not ended for good, how many of its dependencies have not either."""
    passes: list[Pass] = field(default_factory=list)
    repairs: list[int] = field(default_factory=list)
    scripts: set[Script] = field(default_factory=set)
    state: str = "QUEUED"
    shows: Attempt | None = None
    """The attempt whose state is the run's own."""
    admitted_at: int | None = None
    ending: Ending | None = None
    end_time: int = 0
    queue_duration: int = 0
    queue_reason: str | None = None
    deadline: Timer | None = None
    changes: int = 0
    """Counts what a poller should get to see."""

    def latest(self, key: str) -> Attempt:
        return self.attempts[key][-1]

    def all_attempts(self) -> list[Attempt]:
        return [attempt for attempts in self.attempts.values() for attempt in attempts]

    @property
    def job_parameters(self) -> dict[str, str]:
        declared = {each["name"]: each.get("default", "") for each in self.settings.get("parameters", ())}
        return declared | dict(self.request.get("job_parameters", {}))

    @property
    def callers(self) -> list["Run"]:
        return [self.caller.run, *self.caller.run.callers] if self.caller else []


def run_of(item: Run | Attempt) -> Run:
    return item if isinstance(item, Run) else item.run

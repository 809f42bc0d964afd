"""A run, and the attempts of its tasks. The scheduler moves them; the views show them."""

from dataclasses import dataclass, field

from fake_databricks.control.clock import Timer
from fake_databricks.control.scripts import Play, Script
from fake_databricks.jobs.endings import Ending
from fake_databricks.jobs.store import Job
from fake_databricks.shapes import Json


@dataclass(eq=False, repr=False)
class Attempt:
    run: "Run"
    run_id: int
    task: Json
    number: int
    start_time: int
    state: str = "BLOCKED"
    ending: Ending | None = None
    end_time: int = 0
    play: Play | None = None
    """Set once the attempt has compute."""
    timers: list[Timer] = field(default_factory=list)
    spent: dict[str, int] = field(default_factory=dict)
    """Milliseconds in each state that it has left."""
    entered: int = 0

    @property
    def key(self) -> str:
        return str(self.task["task_key"])


@dataclass(eq=False, repr=False)
class Run:
    run_id: int
    order: int
    job: Job
    settings: Json
    request: Json
    start_time: int
    scripts: dict[str, Script]
    downstream: dict[str, list[str]]
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)
    unfinished: dict[str, int] = field(default_factory=dict)
    """For each task that has not ended for good, how many of its dependencies have not either."""
    state: str = "QUEUED"
    ending: Ending | None = None
    end_time: int = 0
    queue_duration: int = 0
    queue_reason: str | None = None
    timeout: Timer | None = None
    changes: int = 0
    """Counts what a poller should get to see."""

    def latest(self, key: str) -> Attempt:
        return self.attempts[key][-1]

    def all_attempts(self) -> list[Attempt]:
        return [attempt for attempts in self.attempts.values() for attempt in attempts]

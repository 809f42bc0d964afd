"""How a build ended."""

from collections.abc import Sequence
from typing import NamedTuple


class Outcome(NamedTuple):
    name: str
    result: str
    """The run's result state; or `CONTINUOUS`, `SKIPPED`, `REFUSED`, `NO_JOB`, `NOT_STARTED` or `UNKNOWN`."""
    run_id: int | None = None
    page: str | None = None
    lines: Sequence[str] = ()
    """All that was printed about it."""

    @property
    def ok(self) -> bool:
        return self.result in ("SUCCESS", "CONTINUOUS")

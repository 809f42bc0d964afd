"""What a task graph decides: which tasks run, and how the run ends."""

from collections.abc import Callable, Mapping, Sequence

from fake_databricks.jobs import endings
from fake_databricks.jobs.endings import Ending
from fake_databricks.shapes import Json

RUN_IF: dict[str, tuple[Callable[[int, int], bool], Ending]] = {
    # Given how many dependencies failed and how many there are: whether the task runs, and how it ends if not.
    "ALL_SUCCESS": (lambda failed, _: not failed, endings.UPSTREAM_FAILED),
    "AT_LEAST_ONE_SUCCESS": (lambda failed, total: failed < total, endings.UPSTREAM_FAILED),
    "NONE_FAILED": (lambda failed, _: not failed, endings.UPSTREAM_FAILED),
    "ALL_DONE": (lambda _, __: True, endings.EXCLUDED),
    "AT_LEAST_ONE_FAILED": (lambda failed, _: failed > 0, endings.EXCLUDED),
    "ALL_FAILED": (lambda failed, total: failed == total, endings.EXCLUDED),
}


def upstream_of(task: Json) -> list[str]:
    return list(dict.fromkeys(dependency["task_key"] for dependency in task.get("depends_on", ())))


def downstream_map(tasks: Mapping[str, Json]) -> dict[str, list[str]]:
    downstream: dict[str, list[str]] = {key: [] for key in tasks}
    for key, task in tasks.items():
        for upstream in upstream_of(task):
            downstream[upstream].append(key)
    return downstream


def reason_to_skip(run_if: str, upstream: Sequence[Ending]) -> Ending | None:
    """How a task ends without running, given how its dependencies ended. None if it runs."""
    upstream = [ending for ending in upstream if ending is not endings.NOT_SELECTED]
    if not upstream:
        return None
    if any(ending.result == "DISABLED" for ending in upstream):
        return endings.BELOW_DISABLED
    if all(ending.result == "EXCLUDED" for ending in upstream):
        return endings.EXCLUDED
    failed = [ending for ending in upstream if ending.failed]
    runs, otherwise = RUN_IF[run_if]
    if runs(len(failed), len(upstream)):
        return None
    cancelled = all(ending.result in ("CANCELED", "UPSTREAM_CANCELED") for ending in failed)
    return endings.UPSTREAM_CANCELED if cancelled and otherwise is endings.UPSTREAM_FAILED else otherwise


def run_ending(ended: Mapping[str, Ending], downstream: Mapping[str, list[str]]) -> Ending:
    """The leaves among the tasks that were enabled decide; the message names the task that really failed."""
    enabled = {key: ending for key, ending in ended.items() if ending.result != "DISABLED"}
    if not enabled:
        return endings.ALL_DISABLED
    failed = {key: ending for key, ending in enabled.items() if ending.failed}
    if not failed:
        return endings.SUCCESS
    if all(any(below in enabled for below in downstream[key]) for key in failed):
        return endings.SUCCESS_WITH_FAILURES.saying(f"The job run succeeded with {len(failed)} failed tasks")
    for key, ending in failed.items():
        if ending.result not in ("UPSTREAM_FAILED", "UPSTREAM_CANCELED", "CANCELED"):
            message = f"Task {key} failed with message: {ending.message.removesuffix('.')}."
            return endings.RUN_FAILED.saying(message)
    return endings.CANCELED

"""What a task graph decides: which tasks run, and how the run ends."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json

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


def reachable(starts: Iterable[str], next_of: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """Every task beyond `starts`, the nearest first."""
    queue = list(starts)
    seen: set[str] = set()
    for key in queue:
        for found in next_of(key):
            if found not in seen:
                seen.add(found)
                queue.append(found)
                yield found


def selection(only: Iterable[str], tasks: Mapping[str, Json]) -> dict[str, bool]:
    """The tasks that `only` selects, and whether each was named itself or reached through a `+`."""
    downstream = downstream_map(tasks)
    named = {term.strip("+"): True for term in only}
    for key in named.keys() - tasks.keys():
        raise InvalidParameter(f"The task '{key}' in 'only' does not exist in the job.")
    above = reachable((term.strip("+") for term in only if term.startswith("+")), lambda key: upstream_of(tasks[key]))
    below = reachable((term.strip("+") for term in only if term.endswith("+")), downstream.__getitem__)
    return dict.fromkeys([*above, *below], False) | named


def reason_to_skip(task: Json, ended: Mapping[str, Ending], outcomes: Mapping[str, str | None]) -> Ending | None:
    """How a task ends without running, given how its dependencies ended and what its conditions gave."""
    run_if, wanted = task["run_if"], [(each["task_key"], each.get("outcome")) for each in task.get("depends_on", ())]
    taken = {key for key, outcome in wanted if not outcome or outcomes[key] in (None, outcome)}
    upstream = [
        ending if key in taken else endings.EXCLUDED
        for key, ending in ended.items()
        if ending is not endings.NOT_SELECTED
    ]
    if not upstream:
        return None
    if any(ending.result == "DISABLED" for ending in upstream):
        return endings.BELOW_DISABLED
    if all(ending.result == "EXCLUDED" for ending in upstream) or (run_if == "ALL_SUCCESS" and taken != ended.keys()):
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
            cause = ending if ending.result == "FAILED" else endings.FAILED
            return cause._replace(life_cycle="INTERNAL_ERROR", message=message)
    return endings.CANCELED

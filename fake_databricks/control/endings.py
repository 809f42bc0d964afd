"""This module names the states of a run or a task, and the ways in which one can end."""

from typing import Literal, NamedTuple, get_args

ActiveState = Literal["QUEUED", "PENDING", "RUNNING", "TERMINATING", "BLOCKED", "WAITING_FOR_RETRY"]
FinalState = Literal["TERMINATED", "SKIPPED", "INTERNAL_ERROR"]
ResultState = Literal[
    "SUCCESS",
    "FAILED",
    "SUCCESS_WITH_FAILURES",
    "CANCELED",
    "TIMEDOUT",
    "UPSTREAM_FAILED",
    "UPSTREAM_CANCELED",
    "EXCLUDED",
    "DISABLED",
    "MAXIMUM_CONCURRENT_RUNS_REACHED",
]
TerminationType = Literal["SUCCESS", "CLIENT_ERROR", "INTERNAL_ERROR", "CLOUD_FAILURE"]
TerminationCode = Literal[
    "SUCCESS",
    "SUCCESS_WITH_FAILURES",
    "CANCELED",
    "USER_CANCELED",
    "SKIPPED",
    "DISABLED",
    "INTERNAL_ERROR",
    "RUN_EXECUTION_ERROR",
    "CLUSTER_ERROR",
    "DRIVER_ERROR",
    "CLOUD_FAILURE",
    "LIBRARY_INSTALLATION_ERROR",
    "REPOSITORY_CHECKOUT_FAILED",
    "RESOURCE_NOT_FOUND",
    "UNAUTHORIZED_ERROR",
    "STORAGE_ACCESS_ERROR",
    "INVALID_RUN_CONFIGURATION",
    "INVALID_CLUSTER_REQUEST",
    "FEATURE_DISABLED",
    "BREAKING_CHANGE",
    "WORKSPACE_RUN_LIMIT_EXCEEDED",
    "MAX_CONCURRENT_RUNS_EXCEEDED",
    "MAX_JOB_QUEUE_SIZE_EXCEEDED",
    "MAX_SPARK_CONTEXTS_EXCEEDED",
    "CLUSTER_REQUEST_LIMIT_EXCEEDED",
    "BUDGET_POLICY_LIMIT_EXCEEDED",
]

ACTIVE_STATES: tuple[ActiveState, ...] = get_args(ActiveState)
FINAL_STATES: tuple[FinalState, ...] = get_args(FinalState)
TYPES: tuple[TerminationType, ...] = get_args(TerminationType)
CODES: tuple[TerminationCode, ...] = get_args(TerminationCode)


class Ending(NamedTuple):
    """An ending is how a run or a task ended.

    The API shows it twice: `state` has the life cycle and the result, and `status` has the code and the type.
    """

    life_cycle: FinalState
    result: ResultState | None
    code: TerminationCode
    type: TerminationType
    message: str = ""

    def with_message(self, message: str) -> "Ending":
        return self._replace(message=message)

    @property
    def error_code(self) -> str:
        """The code as dynamic references and for-each statistics spell it, such as `RunExecutionError`."""
        if self.code == "SUCCESS":
            return ""
        return self.code.title().replace("_", "")

    @property
    def failed(self) -> bool:
        return self.result not in ("SUCCESS", "SUCCESS_WITH_FAILURES", "EXCLUDED", "DISABLED")


SUCCESS = Ending("TERMINATED", "SUCCESS", "SUCCESS", "SUCCESS")
FAILED = Ending(
    "TERMINATED", "FAILED", "RUN_EXECUTION_ERROR", "CLIENT_ERROR", "Workload failed, see run output for details"
)
SUCCESS_WITH_FAILURES = Ending("TERMINATED", "SUCCESS_WITH_FAILURES", "SUCCESS_WITH_FAILURES", "SUCCESS")
CANCELED = Ending("TERMINATED", "CANCELED", "USER_CANCELED", "SUCCESS", "Run cancelled by user")
TIMEDOUT = Ending("TERMINATED", "TIMEDOUT", "CANCELED", "CLIENT_ERROR", "Run timed out")
PLATFORM_FAULT = Ending("INTERNAL_ERROR", "FAILED", "INTERNAL_ERROR", "INTERNAL_ERROR", "An internal error occurred.")
CANNOT_START = Ending("INTERNAL_ERROR", "FAILED", "INVALID_RUN_CONFIGURATION", "CLIENT_ERROR")

# These are the endings of a task that never started.
UPSTREAM_FAILED = Ending("SKIPPED", "UPSTREAM_FAILED", "SKIPPED", "SUCCESS", "An upstream task failed.")
UPSTREAM_CANCELED = Ending("SKIPPED", "UPSTREAM_CANCELED", "SKIPPED", "SUCCESS", "An upstream task was cancelled.")
EXCLUDED = Ending("SKIPPED", "EXCLUDED", "SKIPPED", "SUCCESS", "The task's run condition was not met.")
DISABLED = Ending("SKIPPED", "DISABLED", "DISABLED", "SUCCESS", "This task was disabled.")
NOT_SELECTED = DISABLED.with_message("This task was not selected in the partial run.")
BELOW_DISABLED = DISABLED.with_message("This task was disabled because it is downstream of a disabled task")

# These are the endings of a run that was skipped.
ALL_DISABLED = Ending(
    "SKIPPED",
    None,
    "RUN_EXECUTION_ERROR",
    "CLIENT_ERROR",
    "Skipped because every task is disabled. Re-enable at least one task to be able to run the job.",
)
WORKSPACE_FULL = Ending(
    "SKIPPED",
    None,
    "WORKSPACE_RUN_LIMIT_EXCEEDED",
    "CLIENT_ERROR",
    "Skipping this run because the workspace's limit of active task runs has been reached.",
)
QUEUE_EXPIRED = Ending(
    "SKIPPED", None, "SKIPPED", "CLIENT_ERROR", "Skipping this run because it has been queued for 48 hours."
)


def too_many_runs(limit: int) -> Ending:
    message = f"Skipping this run because the limit of {limit} maximum concurrent runs has been reached."
    return Ending("SKIPPED", "MAXIMUM_CONCURRENT_RUNS_REACHED", "MAX_CONCURRENT_RUNS_EXCEEDED", "CLIENT_ERROR", message)


BY_RESULT: dict[ResultState | Literal["INTERNAL_ERROR", "SKIPPED", "NONE"], Ending] = {
    "INTERNAL_ERROR": PLATFORM_FAULT,
    "SKIPPED": Ending("SKIPPED", None, "SKIPPED", "SUCCESS", "The run was skipped."),
    "NONE": PLATFORM_FAULT._replace(result=None),
    "SUCCESS": SUCCESS,
    "FAILED": FAILED,
    "SUCCESS_WITH_FAILURES": SUCCESS_WITH_FAILURES,
    "CANCELED": CANCELED,
    "TIMEDOUT": TIMEDOUT,
    "UPSTREAM_FAILED": UPSTREAM_FAILED,
    "UPSTREAM_CANCELED": UPSTREAM_CANCELED,
    "EXCLUDED": EXCLUDED,
    "DISABLED": DISABLED,
    "MAXIMUM_CONCURRENT_RUNS_REACHED": too_many_runs(1),
}
"""The ending for each value of a script's `result`."""

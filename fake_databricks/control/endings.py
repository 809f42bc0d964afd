"""How a run or a task can end. Each ending is shown twice, as `state` and as `status`."""

from typing import NamedTuple

FINAL_STATES = ("TERMINATED", "SKIPPED", "INTERNAL_ERROR")
TYPES = ("SUCCESS", "CLIENT_ERROR", "INTERNAL_ERROR", "CLOUD_FAILURE")
CODES = (
    *("SUCCESS", "SUCCESS_WITH_FAILURES", "CANCELED", "USER_CANCELED", "SKIPPED", "DISABLED", "INTERNAL_ERROR"),
    *("RUN_EXECUTION_ERROR", "CLUSTER_ERROR", "DRIVER_ERROR", "CLOUD_FAILURE", "LIBRARY_INSTALLATION_ERROR"),
    *("REPOSITORY_CHECKOUT_FAILED", "RESOURCE_NOT_FOUND", "UNAUTHORIZED_ERROR", "STORAGE_ACCESS_ERROR"),
    *("INVALID_RUN_CONFIGURATION", "INVALID_CLUSTER_REQUEST", "FEATURE_DISABLED", "BREAKING_CHANGE"),
    *("WORKSPACE_RUN_LIMIT_EXCEEDED", "MAX_CONCURRENT_RUNS_EXCEEDED", "MAX_JOB_QUEUE_SIZE_EXCEEDED"),
    *("MAX_SPARK_CONTEXTS_EXCEEDED", "CLUSTER_REQUEST_LIMIT_EXCEEDED", "BUDGET_POLICY_LIMIT_EXCEEDED"),
)


class Ending(NamedTuple):
    life_cycle: str
    result: str | None
    code: str
    type: str
    message: str = ""

    def saying(self, message: str) -> "Ending":
        return self._replace(message=message)

    @property
    def error_code(self) -> str:
        """The code as references and statistics spell it: `RunExecutionError`."""
        return "" if self.code == "SUCCESS" else self.code.title().replace("_", "")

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
UPSTREAM_FAILED = Ending("SKIPPED", "UPSTREAM_FAILED", "SKIPPED", "SUCCESS", "An upstream task failed.")
UPSTREAM_CANCELED = Ending("SKIPPED", "UPSTREAM_CANCELED", "SKIPPED", "SUCCESS", "An upstream task was cancelled.")
EXCLUDED = Ending("SKIPPED", "EXCLUDED", "SKIPPED", "SUCCESS", "The task's run condition was not met.")
DISABLED = Ending("SKIPPED", "DISABLED", "DISABLED", "SUCCESS", "This task was disabled.")
NOT_SELECTED = DISABLED.saying("This task was not selected in the partial run.")
BELOW_DISABLED = DISABLED.saying("This task was disabled because it is downstream of a disabled task")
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


def too_many_runs(limit: int) -> Ending:
    message = f"Skipping this run because the limit of {limit} maximum concurrent runs has been reached."
    return Ending("SKIPPED", "MAXIMUM_CONCURRENT_RUNS_REACHED", "MAX_CONCURRENT_RUNS_EXCEEDED", "CLIENT_ERROR", message)


QUEUE_EXPIRED = Ending(
    "SKIPPED", None, "SKIPPED", "CLIENT_ERROR", "Skipping this run because it has been queued for 48 hours."
)
PLATFORM_FAULT = Ending("INTERNAL_ERROR", "FAILED", "INTERNAL_ERROR", "INTERNAL_ERROR", "An internal error occurred.")
CANNOT_START = Ending("INTERNAL_ERROR", "FAILED", "INVALID_RUN_CONFIGURATION", "CLIENT_ERROR")

BY_RESULT = {
    "INTERNAL_ERROR": PLATFORM_FAULT,
    "SKIPPED": Ending("SKIPPED", None, "SKIPPED", "SUCCESS", "The run was skipped."),
    "NONE": PLATFORM_FAULT._replace(result=None),
} | {
    str(ending.result): ending
    for ending in (
        *(SUCCESS, FAILED, SUCCESS_WITH_FAILURES, CANCELED, TIMEDOUT),
        *(UPSTREAM_FAILED, UPSTREAM_CANCELED, EXCLUDED, DISABLED, too_many_runs(1)),
    )
}

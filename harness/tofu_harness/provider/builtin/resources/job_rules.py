"""This module lists what a job's schema does not show: API names, defaults, ignored differences and checks."""

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.schema import SchemaRule, ValueCheck

_TRIGGERS = ("schedule", "continuous", "trigger")
# The service reads each of these modes back as the key that it is listed under.
_SECURITY_MODE_ALIASES = {
    "SINGLE_USER": ("DATA_SECURITY_MODE_DEDICATED", "DATA_SECURITY_MODE_AUTO"),
    "USER_ISOLATION": ("DATA_SECURITY_MODE_STANDARD", "DATA_SECURITY_MODE_AUTO"),
}


def _exactly_one_of(*names: str) -> ValueCheck:
    def check(blocks: list[Json]) -> str | None:
        names_set = [name for name in names if blocks[0][name]]
        return None if len(names_set) == 1 else "Invalid combination of arguments"

    return check


def _at_least(minimum: int) -> ValueCheck:
    def check(value: int) -> str | None:
        return None if value >= minimum else f"expected the value to be at least ({minimum}), got {value}"

    return check


def _git_url_problem(url: str) -> str | None:
    return None if url.startswith("https://") else f"expected an https URL, got {url}"


def _is_default_run_if(old: str, new: str | None) -> bool:
    return old == "ALL_SUCCESS" and not new


def _same_security_mode(old: str, new: str | None) -> bool:
    if old and not new:
        return True
    return new in _SECURITY_MODE_ALIASES.get(old, ())


_REQUEST_FORM = (
    SchemaRule("task", api_name="tasks"),
    SchemaRule("parameter", api_name="parameters"),
    SchemaRule("job_cluster", api_name="job_clusters"),
    SchemaRule("environment", api_name="environments"),
    SchemaRule("*task.library", api_name="libraries"),
    SchemaRule("git_source.url", api_name="git_url"),
    SchemaRule("git_source.provider", api_name="git_provider", always_sent=True),
    SchemaRule("git_source.branch", api_name="git_branch"),
    SchemaRule("git_source.tag", api_name="git_tag"),
    SchemaRule("git_source.commit", api_name="git_commit"),
    SchemaRule("*python_wheel_task.entry_point", "*python_wheel_task.package_name", always_sent=True),
    SchemaRule("url", "always_running", "control_run_state", local_only=True),
)

_DEFAULTS = (
    SchemaRule("name", default="Untitled"),
    SchemaRule("max_concurrent_runs", default=1),
    SchemaRule("always_running", "control_run_state", default=False),
    SchemaRule("schedule.pause_status", "trigger.pause_status", "continuous.pause_status", default="UNPAUSED"),
    SchemaRule("task.*dbt_task.schema", default="default"),
    SchemaRule("*new_cluster.num_workers", default=0),
    SchemaRule("*workload_type.clients.*", default=True),
)

# The service adds these values, and the provider plans no change for them. A pattern without a `*` does not reach
# inside a for-each task, where the official provider ignores fewer of them.
_ADDED_BY_THE_SERVICE = (
    SchemaRule("run_as", computed=True),
    SchemaRule("*email_notifications", "*email_notifications.*", kept_when_unset=True),
    SchemaRule("webhook_notifications", "task.webhook_notifications", kept_when_unset=True),
    SchemaRule("queue", "queue.*", kept_when_unset=True),
    SchemaRule(
        "task.notebook_task.source",
        "task.spark_python_task.source",
        "task.sql_task.file.source",
        "task.dbt_task.source",
        kept_when_unset=True,
    ),
    SchemaRule("*task.run_if", is_same=_is_default_run_if),
    SchemaRule("*.aws_attributes", "*.aws_attributes.*", kept_when_unset=True),
    SchemaRule("*.azure_attributes", "*.azure_attributes.*", kept_when_unset=True),
    SchemaRule("*.azure_attributes.log_analytics_info.*", kept_when_unset=False),
    SchemaRule("*.gcp_attributes", "*.gcp_attributes.*", kept_when_unset=True),
    SchemaRule("*.data_security_mode", is_same=_same_security_mode),
)

_CHECKS = (
    SchemaRule("max_concurrent_runs", "*new_cluster.num_workers", check=_at_least(0)),
    SchemaRule("run_as", check=_exactly_one_of("user_name", "service_principal_name")),
    SchemaRule("git_source.branch", "git_source.tag", "git_source.commit", conflicts_with=("branch", "tag", "commit")),
    SchemaRule("git_source.url", check=_git_url_problem),
    SchemaRule(*_TRIGGERS, conflicts_with=_TRIGGERS),
    SchemaRule(
        "schedule.pause_status", "trigger.pause_status", "continuous.pause_status", choices=("PAUSED", "UNPAUSED")
    ),
    SchemaRule("trigger", check=_exactly_one_of("file_arrival", "table_update", "periodic")),
    SchemaRule("trigger.periodic.interval", check=_at_least(1)),
    SchemaRule("trigger.periodic.unit", choices=("DAYS", "HOURS", "WEEKS")),
    SchemaRule("trigger.table_update.condition", choices=("ANY_UPDATED", "ALL_UPDATED")),
)

_UNSUPPORTED = (
    # Before jobs had task blocks, these described a job's one task.
    SchemaRule(
        "notebook_task",
        "spark_jar_task",
        "spark_python_task",
        "spark_submit_task",
        "pipeline_task",
        "python_wheel_task",
        "dbt_task",
        "run_job_task",
        "new_cluster",
        "existing_cluster_id",
        "library",
        "max_retries",
        "min_retry_interval_millis",
        "retry_on_timeout",
        unsupported=True,
    ),
    # These make the official provider start and stop runs.
    SchemaRule("control_run_state", "always_running", unsupported=True),
    # The Jobs API does not have these fields of a cluster.
    SchemaRule(
        "*new_cluster.library",
        "*new_cluster.cluster_id",
        "*.cluster_mount_info",
        "*.idempotency_token",
        "*.__apply_policy_default_values_allow_list",
        unsupported=True,
    ),
)

JOB_RULES = (*_REQUEST_FORM, *_DEFAULTS, *_ADDED_BY_THE_SERVICE, *_CHECKS, *_UNSUPPORTED)

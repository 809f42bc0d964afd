"""All that a job's schema does not show: API names, defaults, suppressed differences and checks."""

from collections.abc import Callable

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.schema import Rules

_TRIGGERS = ("schedule", "continuous", "trigger")
_CLOUDS = ("aws_attributes", "azure_attributes", "gcp_attributes")
_SECURITY_MODES = {
    "SINGLE_USER": ("DATA_SECURITY_MODE_DEDICATED", "DATA_SECURITY_MODE_AUTO"),
    "USER_ISOLATION": ("DATA_SECURITY_MODE_STANDARD", "DATA_SECURITY_MODE_AUTO"),
}


def _exactly_one(*names: str) -> Callable[[list[Json]], str | None]:
    return lambda blocks: (
        None if sum(bool(blocks[0][name]) for name in names) == 1 else "Invalid combination of arguments"
    )


def _at_least(least: int) -> Callable[[int], str | None]:
    return lambda value: None if value >= least else f"expected the value to be at least ({least}), got {value}"


RULES: Rules = {
    "task": {"api_name": "tasks"},
    "parameter": {"api_name": "parameters"},
    "job_cluster": {"api_name": "job_clusters"},
    "environment": {"api_name": "environments"},
    "*task.library": {"api_name": "libraries"},
    **{f"git_source.{name}": {"api_name": f"git_{name}"} for name in ("provider", "branch", "tag", "commit")},
    "url always_running control_run_state": {"local": True},
    "git_source.provider *python_wheel_task.entry_point *python_wheel_task.package_name": {"always_sent": True},
    # Defaults.
    "name": {"default": "Untitled"},
    "max_concurrent_runs": {"default": 1, "check": _at_least(0)},
    "always_running control_run_state": {"default": False},
    "schedule.pause_status trigger.pause_status continuous.pause_status": {
        "default": "UNPAUSED",
        "choices": ("PAUSED", "UNPAUSED"),
    },
    "task.*dbt_task.schema": {"default": "default"},
    "*new_cluster.num_workers": {"default": 0, "check": _at_least(0)},
    "*workload_type.clients.*": {"default": True},
    # What the service adds, and the provider lets stand. Inside a for-each task it lets less stand.
    "run_as": {"computed": True, "check": _exactly_one("user_name", "service_principal_name")},
    "*email_notifications *email_notifications.* webhook_notifications task.webhook_notifications queue queue.*": {
        "keeps": True
    },
    "task.notebook_task.source task.spark_python_task.source task.sql_task.file.source task.dbt_task.source": {
        "keeps": True
    },
    "*task.run_if": {"same": lambda old, new: old == "ALL_SUCCESS" and not new},
    " ".join(f"*.{cloud} *.{cloud}.*" for cloud in _CLOUDS): {"keeps": True},
    "*.azure_attributes.log_analytics_info.*": {"keeps": False},
    "*.data_security_mode": {"same": lambda old, new: bool(old and not new) or new in _SECURITY_MODES.get(old, ())},
    # Checks.
    " ".join(_TRIGGERS): {"conflicts": _TRIGGERS},
    "git_source.branch git_source.tag git_source.commit": {"conflicts": ("branch", "tag", "commit")},
    "git_source.url": {
        "api_name": "git_url",
        "check": lambda url: None if url.startswith("https://") else f"expected an https URL, got {url}",
    },
    "trigger": {"check": _exactly_one("file_arrival", "table_update", "periodic")},
    "trigger.periodic.interval": {"check": _at_least(1)},
    "trigger.periodic.unit": {"choices": ("DAYS", "HOURS", "WEEKS")},
    "trigger.table_update.condition": {"choices": ("ANY_UPDATED", "ALL_UPDATED")},
    # The shape from before tasks, run control, and cluster fields that the Jobs API does not have.
    "notebook_task spark_jar_task spark_python_task spark_submit_task pipeline_task python_wheel_task dbt_task "
    "run_job_task new_cluster existing_cluster_id library max_retries min_retry_interval_millis retry_on_timeout "
    "control_run_state always_running *new_cluster.library *.cluster_mount_info *.idempotency_token "
    "*new_cluster.cluster_id *.__apply_policy_default_values_allow_list": {"refused": True},
}

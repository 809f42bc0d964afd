"""What the service refuses in a request to start a run."""

from fake_databricks.errors import NotServed
from fake_databricks.jobs.validation import check_dbt_commands, check_parameter_size, refuse_if
from fake_databricks.shapes import Json, pick

LEGACY_PARAMETERS = (
    *("notebook_params", "jar_params", "python_params", "python_named_params"),
    *("spark_submit_params", "sql_params", "dbt_commands"),
)


def legacy_parameters(request: Json) -> Json:
    return {name: value for name, value in pick(request, *LEGACY_PARAMETERS).items() if value}


def check_run_request(request: Json, settings: Json) -> None:
    legacy = legacy_parameters(request)
    refuse_if(not settings.get("tasks"), "The job has no tasks to run.")
    refuse_if(len(request.get("idempotency_token", "")) > 64, "The idempotency token cannot exceed 64 characters.")
    refuse_if(
        legacy and settings.get("parameters"),
        "Cannot use legacy parameters (notebook_params, jar_params, python_params, spark_submit_params, sql_params) "
        "because the job has job parameters configured.",
    )
    refuse_if({"notebook_params", "jar_params"} <= legacy.keys(), "notebook_params cannot be given with jar_params.")
    for parameters in (request.get("job_parameters", {}), *legacy.values()):
        check_parameter_size(parameters)
    for name, values in pick(legacy, "python_params", "spark_submit_params").items():
        refuse_if(not "".join(values).isascii(), f"{name} accepts only ASCII characters.")
    if "dbt_commands" in legacy:
        check_dbt_commands(legacy["dbt_commands"])
    if request.get("only"):
        raise NotServed("run-now with 'only'")

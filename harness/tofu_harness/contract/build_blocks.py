"""This module compiles one of a contract's builds to the uploads of its dbt project, and the job that runs it."""

from collections.abc import Iterator

from fake_databricks.core.json_objects import Json
from tofu_harness.contract.blocks import WAREHOUSE_ID, BlockAddress, CompiledBlock, escaped, label_for
from tofu_harness.contract.catalog_blocks import table_address
from tofu_harness.contract.dbt_project import PROJECT_FILE
from tofu_harness.contract.model import BUILD_TAG, PRODUCT_TAG, Build, Contract

_DEPLOYER = BlockAddress("databricks_current_user", "me", mode="data")
_ENVIRONMENT_KEY = "dbt"


def build_blocks(contract: Contract, build: Build) -> Iterator[CompiledBlock]:
    """Yields an upload for each file of the build's project, and the build's job."""
    folder = _workspace_folder(contract, build)
    yield CompiledBlock(_DEPLOYER, {})
    for file_name in build.files:
        yield _upload_block(build, folder, file_name)
    yield _job_block(contract, build, folder)


def path_in_module(build: Build, file_name: str) -> str:
    """Returns where a file of the build's project lies in the compiled module."""
    return f"dbt/{build.key}/{file_name}"


def _workspace_folder(contract: Contract, build: Build) -> str:
    """The project lies in the deployer's home, since anybody may write to /Shared. Each schema has its own copy."""
    schema_name = escaped(build.outputs[0].schema_name)
    return f"{_DEPLOYER.reference('home')}/fluid/{contract.id}/{schema_name}/{build.key}"


def _upload_address(build: Build, file_name: str) -> BlockAddress:
    return BlockAddress("databricks_workspace_file", label_for(build.key, file_name))


def _upload_block(build: Build, folder: str, file_name: str) -> CompiledBlock:
    body: Json = {"path": f"{folder}/{escaped(file_name)}", "source": escaped(path_in_module(build, file_name))}
    if file_name != PROJECT_FILE:
        # The project file's upload makes the folder, so that the others do not race for it.
        body["depends_on"] = [str(_upload_address(build, PROJECT_FILE))]
    return CompiledBlock(_upload_address(build, file_name), body)


def _job_block(contract: Contract, build: Build, folder: str) -> CompiledBlock:
    uploads = [_upload_address(build, file_name) for file_name in build.files]
    tables = [table_address(expose) for expose in build.outputs]
    environment = {
        "environment_key": _ENVIRONMENT_KEY,
        "spec": {"environment_version": "2", "dependencies": ["dbt-databricks"]},
    }
    body: Json = {
        "name": contract.job_name(build),
        "tags": {PRODUCT_TAG: contract.id, BUILD_TAG: build.key},
        "queue": {"enabled": not build.continuous},
        "environment": [environment],
        "task": [_task_body(build, folder)],
        "depends_on": [str(address) for address in uploads + tables],
    }
    # Whoever pauses a job has a reason, so an apply leaves it paused.
    if build.schedule:
        body["schedule"] = {"quartz_cron_expression": build.schedule.quartz, "timezone_id": build.schedule.timezone}
        body["lifecycle"] = {"ignore_changes": ["schedule[0].pause_status"]}
    elif build.continuous:
        body["continuous"] = {}
        body["lifecycle"] = {"ignore_changes": ["continuous[0].pause_status"]}
    return CompiledBlock(BlockAddress("databricks_job", label_for(build.key)), body)


def _task_body(build: Build, folder: str) -> Json:
    first_output = build.outputs[0]
    build_command = f"dbt build --select +{build.model}+" if build.model else "dbt build"
    body: Json = {
        "task_key": "dbt",
        "environment_key": _ENVIRONMENT_KEY,
        "dbt_task": {
            "source": "WORKSPACE",
            "project_directory": f"/Workspace{folder}",
            "commands": ["dbt deps", build_command],
            "warehouse_id": WAREHOUSE_ID,
            "catalog": escaped(first_output.catalog),
            "schema": escaped(first_output.schema),
        },
        "timeout_seconds": build.timeout_seconds,
        "disable_auto_optimization": True,  # Serverless would add retries of its own.
    }
    if build.attempts > 1:
        body["max_retries"] = build.attempts - 1
        body["min_retry_interval_millis"] = build.retry_delay_ms
        body["retry_on_timeout"] = True
    return body

"""This module measures whether a read costs the same in a full workspace as in a nearly empty one."""

from collections.abc import Iterator
from functools import partial

from benchmarks.calls import InProcessApi
from benchmarks.measuring import Row, Work, at_most, median_seconds
from benchmarks.runs import chain_of_tasks
from fake_databricks import Workspace
from fake_databricks.core.json_objects import Json
from fake_databricks.core.limits import MAX_TAGS

_FULL = 10_000
_SPARSE = 100
_ROUNDS = 300
_PAGE = 20


def _reads_among(count: int) -> dict[str, Work]:
    """Return reads of a workspace that has `count` each of jobs, finished runs, tags, tag policies and pipelines."""
    call = InProcessApi(Workspace({"scripts": [{"states": []}]})).call
    tags = "2.1/unity-catalog/entity-tag-assignments"
    for index in range(count):
        job_id = call("POST 2.2/jobs/create", name=f"job {index}", tasks=chain_of_tasks(1))["job_id"]
        run_id = call("POST 2.2/jobs/run-now", job_id=job_id)["run_id"]
        # One schema holds only so many tags.
        schema = f"s{index // MAX_TAGS}"
        if index % MAX_TAGS == 0:
            call("POST 2.1/unity-catalog/schemas", catalog_name="main", name=schema)
        call(f"POST {tags}", entity_type="schemas", entity_name=f"main.{schema}", tag_key=f"k{index}", tag_value="v")
        call("POST 2.1/tag-policies", tag_key=f"governed {index}")
        call("POST 2.0/pipelines", name=f"pipeline {index}")
    return {
        "One page of `jobs/list`": partial(call, "GET 2.2/jobs/list"),
        "`jobs/list` by name": partial(call, "GET 2.2/jobs/list", name="job 0"),
        "One page of `runs/list`": partial(call, "GET 2.2/jobs/runs/list"),
        "`runs/get`": partial(call, "GET 2.2/jobs/runs/get", run_id=run_id),
        "One page of a schema's tags": partial(call, f"GET {tags}/schemas/main.s0/tags", max_results=20),
        "One page of tag policies": partial(call, "GET 2.1/tag-policies", page_size=20),
        "One page of a declared resource (pipelines)": partial(call, "GET 2.0/pipelines", max_results=20),
    }


def _filtered_run_lists_among(count: int) -> dict[str, Work]:
    """Return listings that a search from the newest run would take longest over."""
    workspace = Workspace({"clock": "manual"})
    call = InProcessApi(workspace).call
    rare_job_id = call("POST 2.2/jobs/create", tasks=chain_of_tasks(1), max_concurrent_runs=_PAGE)["job_id"]
    for _ in range(_PAGE):
        call("POST 2.2/jobs/run-now", job_id=rare_job_id)
        call("POST 2.2/jobs/runs/submit", tasks=chain_of_tasks(1))
    early = workspace.clock.now
    workspace.clock.advance("1h")
    busy_job_id = call("POST 2.2/jobs/create", tasks=chain_of_tasks(1), queue={"enabled": True})["job_id"]
    for _ in range(count - 2 * _PAGE):
        call("POST 2.2/jobs/run-now", job_id=busy_job_id)  # These stay active, since the clock stands still.

    filters: dict[str, Json] = {
        "`job_id`": {"job_id": rare_job_id},
        "`active_only`": {"active_only": True},
        "`completed_only`": {"completed_only": True},
        "`run_type`": {"run_type": "SUBMIT_RUN"},
        "`start_time_from`, which no run meets,": {"start_time_from": workspace.clock.now + 1},
        "`start_time_to`": {"start_time_to": early},
        "a job, a state, a type and a time": {
            "job_id": busy_job_id,
            "completed_only": True,
            "run_type": "JOB_RUN",
            "start_time_from": early,
        },
    }
    return {
        f"`runs/list` by {name}": partial(call, "GET 2.2/jobs/runs/list", limit=_PAGE, **arguments)
        for name, arguments in filters.items()
    }


def rows() -> Iterator[Row]:
    full_reads = _reads_among(_FULL) | _filtered_run_lists_among(_FULL)
    sparse_reads = _reads_among(_SPARSE) | _filtered_run_lists_among(_SPARSE)
    for name in full_reads:
        full, sparse = median_seconds(_ROUNDS, full_reads[name], sparse_reads[name])
        yield at_most(f"{name} among {_FULL:,}, against among {_SPARSE}", full, sparse, limit=1.5)

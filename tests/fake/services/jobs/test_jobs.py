"""These tests create, change, list and delete saved jobs."""

import pytest
from databricks.sdk.errors import InvalidParameterValue, ResourceDoesNotExist
from databricks.sdk.service.jobs import JobSettings

from support import task


def test_defaults_are_added_and_unknown_fields_kept(api):
    sent = {"tasks": [task("a")], "from_the_future": 1, "timeout_seconds": "60"}
    job_id = api("POST 2.2/jobs/create", sent)["job_id"]
    added = {"run_if": "ALL_SUCCESS", "timeout_seconds": 0, "email_notifications": {}}
    assert api(f"GET 2.2/jobs/get?job_id={job_id}")["settings"] == {
        "name": "Untitled",
        "format": "MULTI_TASK",
        "email_notifications": {},
        "webhook_notifications": {},
        "timeout_seconds": 60,
        "max_concurrent_runs": 1,
        "queue": {"enabled": True},
        "from_the_future": 1,
        "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/a", "source": "WORKSPACE"}, **added}],
    }


def test_each_version_shows_a_legacy_job_in_its_own_shape(api):
    job_id = api("POST 2.0/jobs/create", {"name": "old one", "notebook_task": {"notebook_path": "/a"}})["job_id"]
    old, new = (api(f"GET {version}/jobs/get?job_id={job_id}")["settings"] for version in ("2.0", "2.1"))
    assert (old["format"], old["notebook_task"]["notebook_path"]) == ("SINGLE_TASK", "/a")
    assert (new["format"], new["tasks"][0]["task_key"], "queue" in new) == ("MULTI_TASK", "old_one", False)


def test_update_merges_tasks_and_reset_swaps_everything(client, api):
    job_id = api.job(task("a"), task("b"), tags={"x": "1"}, description="d")
    changes = JobSettings.from_dict({"tasks": [task("c")], "tags": {"y": "2"}})
    client.jobs.update(job_id, new_settings=changes, fields_to_remove=["tasks/a"])
    settings = client.jobs.get(job_id).settings
    assert ([each.task_key for each in settings.tasks], settings.tags, settings.description) == (
        ["b", "c"],
        {"y": "2"},
        "d",
    )
    client.jobs.reset(job_id, changes)
    assert client.jobs.get(job_id).settings.description is None


def test_a_missing_job_is_a_400_that_the_sdk_reads_as_gone_only_on_get(client, api):
    job_id = api.job()
    client.jobs.delete(job_id)
    with pytest.raises(ResourceDoesNotExist):
        client.jobs.get(job_id)
    with pytest.raises(InvalidParameterValue, match=f"Job {job_id} does not exist"):
        client.jobs.delete(job_id)


def test_lists_are_paged_newest_first_and_a_delete_skips_nothing(client, api):
    ids = [api.job(name=f"Job {number}") for number in range(45)]
    assert api("GET 2.1/jobs/list")["has_more"] and "has_more" not in api("GET 2.2/jobs/list")
    assert [job.job_id for job in client.jobs.list(name="job 7")] == [ids[7]]
    deleted = []
    for job in client.jobs.list():
        client.jobs.delete(job.job_id)
        deleted.append(job.job_id)
    assert deleted == ids[::-1]


def test_tasks_are_paged_past_100(client, api):
    job_id = api.job(*(task(f"t{number}") for number in range(250)))
    assert len(api(f"GET 2.2/jobs/get?job_id={job_id}")["settings"]["tasks"]) == 100
    assert len(client.jobs.get(job_id).settings.tasks) == 250
    assert len(next(client.jobs.list(expand_tasks=True)).settings.tasks) == 250
    assert len(client.jobs.get_run(api.start(job_id)).tasks) == 250


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"tasks": [task("report", "laod")]}, "does not contain task with key 'laod'"),
        ({"tasks": [task("a", "b"), task("b", "a")]}, "circular dependencies are not allowed"),
        ({"tasks": [task("a", "a")]}, "task 'a' can not reference itself"),
        ({"tasks": [task("load ")]}, "Task key 'load ' contains an invalid character"),
        ({"tasks": [task("a" * 101)]}, "exceeds the maximum allowed length of 100"),
        ({"tasks": [task("a"), task("b", {"task_key": "a", "outcome": "true"})]}, "non-if/else condition"),
        (
            {"tasks": [task("a", dbt_task={"commands": ["dbt run"]})]},
            "An environment is required for serverless task a",
        ),
        ({"tasks": [task("a", environment_key="x")]}, "Job environment 'x' used by task a is not defined"),
        ({"schedule": {"quartz_cron_expression": "0 3 * * *", "timezone_id": "UTC"}}, "Invalid quartz_cron_expression"),
        ({"schedule": {"quartz_cron_expression": "0 0 3 * * ?", "timezone_id": "../x"}}, "timezone_id"),
        ({"continuous": {}, "trigger": {}}, "One of 'schedule', 'trigger' or 'continuous' can be set"),
        ({"parameters": [{"name": "a b", "default": ""}]}, "parameter name contains an invalid character"),
        ({"tags": {str(number): "" for number in range(26)}}, "25"),
    ],
)
def test_what_the_service_refuses_is_not_saved(api, settings, said):
    refusal = api.refusal("POST 2.2/jobs/create", settings)
    assert refusal.startswith("400 INVALID_PARAMETER_VALUE") and said in refusal
    assert api("GET 2.2/jobs/list") == {}


def test_a_search_by_name_follows_renames_and_deletes(api):
    def named(name):
        return [job["job_id"] for job in api(f"GET 2.2/jobs/list?name={name}").get("jobs", ())]

    first, second, third = (api.job(name=name) for name in ("old", "New", "new"))
    api("POST 2.2/jobs/update", {"job_id": first, "new_settings": {"name": "NEW"}})
    assert (named("old"), named("new")) == ([], [third, second, first])
    api("POST 2.2/jobs/delete", {"job_id": second})
    api("POST 2.2/jobs/reset", {"job_id": third, "new_settings": {"tasks": [task("a")]}})
    assert (named("new"), named("untitled")) == ([first], [third])

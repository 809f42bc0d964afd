"""Whatever has happened to the runs, each page of `runs/list` is what a plain search of them all would give."""

import random

import pytest

from fake_databricks.services.jobs.scheduling import history
from kept import KeptFake
from support import Api, task, write

JOBS = "2.2/jobs"
STEPS = 200
PASSES = {
    "job_id": lambda run, job_id: run.job_id == job_id,
    "active_only": lambda run, _: not run.ending,
    "completed_only": lambda run, _: run.ending,
    "run_type": lambda run, run_type: run_type == ("SUBMIT_RUN" if run.is_submitted else "JOB_RUN"),
    "start_time_from": lambda run, earliest: run.start_time >= earliest,
    "start_time_to": lambda run, latest: run.start_time <= latest,
}


class Story:
    """A story does things at random, of which the fake refuses some, such as the repair of an active run."""

    def __init__(self, fake, seed):
        self.fake = fake
        self.api = Api(fake)
        self.chance = random.Random(seed)
        self.start_afresh()

    def start_afresh(self):
        self.api("POST /_fake/reset", {})
        self.job_ids = []
        for _ in range(2):
            self.add_job()

    def add_job(self):
        every_minute = {"quartz_cron_expression": "0 * * * * ?", "timezone_id": "UTC"}
        settings = self.chance.choice([{}, {"queue": {"enabled": True}}, {"schedule": every_minute}])
        self.job_ids.append(self.api.job(max_concurrent_runs=2, **settings))

    def replace_job(self):
        self.api(f"POST {JOBS}/delete", {"job_id": self.job_ids.pop(0)})
        self.add_job()

    def records(self):
        """Reads the stored table, and none of the lists that are made from it."""
        tables = self.fake.workspace.state.tables
        return sorted(tables["runs"].values() if "runs" in tables else [], key=lambda run: -run.order)

    def go_on(self):
        run = {"run_id": self.chance.choice([0, *(run.run_id for run in self.records())])}
        job = {"job_id": self.chance.choice(self.job_ids)}
        weights = {
            lambda: self.api.send(f"POST {JOBS}/run-now", job): 8,
            lambda: self.api.send(f"POST {JOBS}/runs/submit", {"tasks": [task("a")]}): 3,
            lambda: self.api.send(f"POST {JOBS}/runs/cancel", run): 2,
            lambda: self.api.send(f"POST {JOBS}/runs/repair", run | {"rerun_tasks": ["a"]}): 4,
            lambda: self.api.send(f"POST {JOBS}/runs/delete", run): 2,
            lambda: self.fake.clock.advance(self.chance.choice(["1s", "20s", "2m"])): 4,
            self.replace_job: 0.5,
            self.fake.restart: 1,
        }
        self.chance.choices(list(weights), list(weights.values()))[0]()

    def some_filters(self):
        times = [1, *(run.start_time + shift for run in self.records() for shift in (-1, 0, 1))]
        candidates = {
            "job_id": self.chance.choice(self.job_ids),
            self.chance.choice(["active_only", "completed_only"]): True,
            "run_type": self.chance.choice(["JOB_RUN", "SUBMIT_RUN", "WORKFLOW_RUN"]),
            "start_time_from": self.chance.choice(times),
            "start_time_to": self.chance.choice(times),
        }
        return dict(self.chance.sample(list(candidates.items()), self.chance.randrange(4)))


@pytest.mark.parametrize("seed", range(3))
def test_each_page_is_that_of_a_plain_search(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(history, "MAX_RUNS", 20)
    monkeypatch.setattr(history, "_FORGOTTEN_AT_ONCE", 3)
    workspace_file = write(tmp_path, {"workspace.yaml": "clock: manual"}) / "workspace.yaml"
    further_pages = 0
    with KeptFake(tmp_path / "state", workspace_file) as fake:
        story = Story(fake, seed)
        token = None
        for step in range(STEPS):
            if step == STEPS // 2:
                story.start_afresh()
                token = None
            story.go_on()  # This also happens between two pages.
            if not token:
                filters = story.some_filters()
                last_given = float("inf")
            if filters.get("job_id") not in (None, *story.job_ids):
                token = None
                continue
            left = [run for run in story.records() if run.order < last_given]
            wanted = [run for run in left if all(PASSES[name](run, value) for name, value in filters.items())]

            reply = story.api(f"GET {JOBS}/runs/list", {"limit": 4, "page_token": token or "", **filters})

            assert [run["run_id"] for run in reply.get("runs", [])] == [run.run_id for run in wanted[:4]], filters
            token = reply.get("next_page_token")
            assert bool(token) == (len(wanted) > 4)
            if token:
                last_given = wanted[3].order
                further_pages += 1
    assert further_pages > 10

"""The workspace's saved jobs."""

import itertools
import re
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from fake_databricks.core.clock import Clock
from fake_databricks.core.documents import Field
from fake_databricks.core.errors import ApiError, InvalidParameter, NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json
from fake_databricks.core.shapes import conform
from fake_databricks.iam.identity import Identity
from fake_databricks.iam.permissions import OWNER, ObjectType, Permissions
from fake_databricks.services.jobs.definition.defaults import merged, with_defaults
from fake_databricks.services.jobs.definition.validation import check_settings

MAX_JOBS = 12_000
_ORDER = attrgetter("order")
_ONLY_FOR_SAVED_JOBS = (
    "job_clusters",
    "parameters",
    "schedule",
    "trigger",
    "continuous",
    "tags",
    "max_concurrent_runs",
    "description",
)


@dataclass(eq=False, repr=False)
class Job:
    job_id: int
    order: int
    created_time: int
    settings: Json
    """Replaced on every change and never edited, so a run can keep the settings that it started with."""
    single_task: bool
    creator: str
    saved: bool = True
    """False for the job that stands behind a submitted run."""


def _accepted(sent: Json, version: str) -> Json:
    settings = with_defaults(sent, version)
    check_settings(settings)
    return settings


class Jobs:
    def __init__(self, identity: Identity, permissions: Permissions, clock: Clock, ids: Ids) -> None:
        self._permissions = permissions
        levels = ("CAN_VIEW", "CAN_MANAGE_RUN", "CAN_MANAGE", OWNER)
        permissions.kinds["jobs"] = ObjectType("job", levels, self._creator_of)
        self._identity = identity
        self._clock = clock
        self._ids = ids
        self._order = itertools.count()
        self._by_id: dict[int, Job] = {}
        self.oldest_first: list[Job] = []
        self._by_name: dict[str, list[Job]] = {}
        self.on_change: list[Callable[[Job], None]] = []
        self.on_delete: list[Callable[[Job], None]] = []

    def get(self, job_id: int) -> Job:
        if job_id not in self._by_id:
            raise InvalidParameter(f"Job {job_id} does not exist.")
        return self._by_id[job_id]

    def named(self, name: str) -> list[Job]:
        """In any case, and the oldest first."""
        return self._by_name.get(name.lower(), [])

    def _creator_of(self, job_id: str) -> str:
        if not (job := self._by_id.get(int(job_id) if re.fullmatch("[0-9]{1,18}", job_id) else 0)):
            raise NotFound(f"Job {job_id} does not exist.")
        return job.creator

    def owner(self, job: Job) -> str:
        return self._permissions.owner("jobs", str(job.job_id)) if job.saved else job.creator

    def preload(self, entry: Field) -> None:
        """A job of the workspace file."""
        job_id, settings = entry["job_id"].integer(least=1) if entry["job_id"] else None, entry["settings"]
        if job_id in self._by_id:
            entry["job_id"].fail("is given twice")
        try:
            self.create(conform({name: field.value for name, field in settings.items()}, "jobs.create"), "2.2", job_id)
        except ApiError as error:
            settings.fail(str(error))

    def create(self, sent: Json, version: str, job_id: int | None = None) -> Job:
        settings, acl = _accepted(sent, version), self._permissions.read("jobs", sent.get("access_control_list", []))
        if len(self._by_id) >= MAX_JOBS:
            raise ApiError("The quota for the number of jobs has been reached.", code="QUOTA_EXCEEDED")
        job_id = job_id or self._ids.number("job", settings["name"], sorted(settings.get("tags", {}).items()))
        single_task = version == "2.0" and not sent.get("tasks")
        job = Job(job_id, next(self._order), self._clock.now, settings, single_task, self._identity.caller)
        self._by_id[job_id] = job
        self.oldest_first.append(job)
        self._list_by_name(job)
        self._permissions.change("jobs", str(job_id), acl, merge=True)
        self._store(job, settings)
        return job

    def unsaved(self, sent: Json) -> Job:
        """A submitted run has no job clusters, parameters or triggers."""
        own = {name: value for name, value in sent.items() if name not in _ONLY_FOR_SAVED_JOBS}
        settings = _accepted(conform(own | {"name": own.get("run_name") or "Untitled"}, "jobs.create"), "2.1")
        job_id = self._ids.number("submitted", settings["name"])
        return Job(job_id, -1, self._clock.now, settings, not sent.get("tasks"), self._identity.caller, saved=False)

    def reset(self, job: Job, sent: Json, version: str) -> None:
        self._store(job, _accepted(sent, version))
        job.single_task = version == "2.0" and not sent.get("tasks")

    def update(self, job: Job, changes: Json, fields_to_remove: list[str]) -> None:
        # Only create and reset turn the queue on by default, so this takes the defaults of 2.1.
        self._store(job, _accepted(merged(job.settings, changes, fields_to_remove), "2.1"))
        job.single_task = job.single_task and not changes.get("tasks")

    def _store(self, job: Job, settings: Json) -> None:
        self._unlist_by_name(job)
        job.settings = settings
        self._list_by_name(job)
        for listener in self.on_change:
            listener(job)

    def _list_by_name(self, job: Job) -> None:
        insort(self._by_name.setdefault(job.settings["name"].lower(), []), job, key=_ORDER)

    def _unlist_by_name(self, job: Job) -> None:
        namesakes = self._by_name[name := job.settings["name"].lower()]
        del namesakes[bisect_left(namesakes, job.order, key=_ORDER)]
        if not namesakes:
            del self._by_name[name]

    def delete(self, job: Job) -> None:
        for listener in self.on_delete:
            listener(job)
        del self._by_id[job.job_id]
        del self.oldest_first[bisect_left(self.oldest_first, job.order, key=_ORDER)]
        self._unlist_by_name(job)
        self._permissions.forget("jobs", str(job.job_id))

    def inventory(self) -> Iterator[tuple[str, str]]:
        return (("job", str(job_id)) for job_id in self._by_id)

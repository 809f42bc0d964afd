"""This module runs the updates of pipelines. An update plays a script on the clock, as a task does."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from fake_databricks.control.scripts import Play, Scripts, ScriptSubject
from fake_databricks.core.clock import Clock, Timer
from fake_databricks.core.errors import ApiError, NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, omit, pick, without_empty
from fake_databricks.core.state import State
from fake_databricks.resources.collection import Collection

PipelineState = Literal["IDLE", "RUNNING"]
UpdateState = Literal["QUEUED", "WAITING_FOR_RESOURCES", "RUNNING", "STOPPING", "COMPLETED", "FAILED", "CANCELED"]

_FINAL_STATES: tuple[UpdateState, ...] = ("COMPLETED", "FAILED", "CANCELED")
_STATE_BY_TASK_STATE: dict[str, UpdateState] = {
    "QUEUED": "QUEUED",
    "PENDING": "WAITING_FOR_RESOURCES",
    "TERMINATING": "STOPPING",
}
"""A script names the states of a task. In any that is not listed here, an update is RUNNING."""
_ECHOED_FIELDS = ("full_refresh", "refresh_selection", "validate_only")
_FIELDS_NOT_IN_SPEC = ("allow_duplicate_names", "pipeline_id", "dry_run")
_LATEST_UPDATES_SHOWN = 5


@dataclass
class Update:
    """An update is one run of a pipeline."""

    pipeline_id: str
    update_id: str
    creation_time: int
    echoed_fields: Json
    """The options of the request that started it, which the API shows again."""
    play: Play
    state: UpdateState = "QUEUED"
    timer: Timer | None = None
    """The timer that ends its present state."""

    @property
    def is_active(self) -> bool:
        return self.state not in _FINAL_STATES

    @property
    def info(self) -> Json:
        """This is the update as the API shows it."""
        return self.echoed_fields | {
            "pipeline_id": self.pipeline_id,
            "update_id": self.update_id,
            "creation_time": self.creation_time,
            "cause": "API_CALL",
            "state": self.state,
        }


class Pipelines:
    """This starts, stops and shows the updates of the pipelines in a collection. Each has one at a time."""

    def __init__(self, state: State, pipelines: Collection, scripts: Scripts, clock: Clock, ids: Ids) -> None:
        self._pipelines = pipelines
        self._scripts = scripts
        self._clock = clock
        self._ids = ids
        self._updates_by_pipeline: dict[str, list[Update]] = {}  # Each list has the oldest first.
        pipelines.on_delete.append(self._forget)

    def updates(self, pipeline_id: str) -> list[Update]:
        """Lists a pipeline's updates, the newest first."""
        self._pipelines.get(pipeline_id)
        return list(reversed(self._updates_by_pipeline.get(pipeline_id, [])))

    def get(self, pipeline_id: str, update_id: str) -> Update:
        for update in self.updates(pipeline_id):
            if update.update_id == update_id:
                return update
        raise NotFound(f"Update {update_id} does not exist")

    def show(self, pipeline_id: str) -> Json:
        """Describes a pipeline, with its latest updates."""
        spec = self._pipelines.get(pipeline_id)
        creator = self._pipelines.creator(pipeline_id)
        latest_updates = self.updates(pipeline_id)[:_LATEST_UPDATES_SHOWN]
        state: PipelineState = "RUNNING" if spec.get("continuous") or self._active_update(pipeline_id) else "IDLE"
        return without_empty(
            pipeline_id=pipeline_id,
            name=spec["name"],
            spec=omit(spec, *_FIELDS_NOT_IN_SPEC),
            state=state,
            creator_user_name=creator,
            run_as_user_name=creator,
            latest_updates=[{"update_id": update.update_id, "state": update.state} for update in latest_updates],
        )

    def events(self, pipeline_id: str) -> list[Json]:
        """Gives one event for each update, about its present state."""
        return [_progress_event(update) for update in self.updates(pipeline_id)]

    def start(self, pipeline_id: str, request: Json) -> str:
        """Starts an update, and gives its id."""
        spec = self._pipelines.get(pipeline_id)
        if active := self._active_update(pipeline_id):
            message = f"An active update '{active.update_id}' already exists for pipeline '{pipeline_id}'."
            raise ApiError(message, code="INVALID_STATE")
        play = self._take_play(spec)
        update_id = self._ids.uuid("update", pipeline_id)
        update = Update(pipeline_id, update_id, self._clock.now, pick(request, *_ECHOED_FIELDS), play)
        self._updates_by_pipeline.setdefault(pipeline_id, []).append(update)
        self._enter_stage(update, 0)
        return update_id

    def stop(self, pipeline_id: str) -> None:
        """Cancels the active update, if there is one."""
        update = self._active_update(pipeline_id)
        if update and update.timer:
            update.timer.cancel()
            update.state = "CANCELED"

    def polled(self, update: Update) -> None:
        """On a clock that polls move, a read of an update moves time on to the update's next stage."""
        if self._clock.mode != "polls":
            return
        timer_of_this_stage = update.timer
        while update.is_active and update.timer is timer_of_this_stage:
            if not self._clock.step():
                return

    def _forget(self, pipeline_id: str) -> None:
        self._updates_by_pipeline.pop(pipeline_id, None)

    def _active_update(self, pipeline_id: str) -> Update | None:
        updates = self.updates(pipeline_id)
        if updates and updates[0].is_active:
            return updates[0]
        return None

    def _take_play(self, spec: Json) -> Play:
        """An update is never retried, so only the first play of its script counts."""
        subject = ScriptSubject(
            job_id=0, name="", tags=spec.get("tags", {}), task_keys=(), parameters={}, pipeline=spec["name"]
        )
        script = self._scripts.take(subject, set())
        return script.plays[0] if script else Play()

    def _enter_stage(self, update: Update, index: int) -> None:
        """Enters one stage of the update's play, or ends the update after the last."""
        if index == len(update.play.states):
            update.state = _final_state(update.play)
            return
        stage = update.play.states[index]
        update.state = _STATE_BY_TASK_STATE.get(stage.state, "RUNNING")
        update.timer = self._clock.after(stage.milliseconds, partial(self._enter_stage, update, index + 1))


def _final_state(play: Play) -> UpdateState:
    if play.ending.result == "CANCELED":
        return "CANCELED"
    return "FAILED" if play.ending.failed else "COMPLETED"


def _progress_event(update: Update) -> Json:
    level = "INFO"
    message = f"Update is {update.state}."
    if update.state == "FAILED":
        level = "ERROR"
        message = update.play.error or message
    return {
        "event_type": "update_progress",
        "level": level,
        "message": message,
        "origin": {"pipeline_id": update.pipeline_id, "update_id": update.update_id},
    }

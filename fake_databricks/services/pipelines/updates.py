"""Pipelines, whose updates play scripts on the clock as tasks do."""

from dataclasses import dataclass
from functools import partial

from fake_databricks.control.scripts import Play, Scripts, Subject
from fake_databricks.core.clock import Clock, Timer
from fake_databricks.core.errors import ApiError, NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.resources.collection import Collection

_STATES = {"QUEUED": "QUEUED", "PENDING": "WAITING_FOR_RESOURCES", "TERMINATING": "STOPPING"}
_FINAL = ("COMPLETED", "FAILED", "CANCELED")


@dataclass
class Update:
    info: Json
    play: Play
    timer: Timer | None = None

    @property
    def is_active(self) -> bool:
        return self.info["state"] not in _FINAL


class Pipelines:
    def __init__(self, pipelines: Collection, scripts: Scripts, clock: Clock, ids: Ids) -> None:
        self._pipelines = pipelines
        self._scripts = scripts
        self._clock = clock
        self._ids = ids
        self._updates: dict[str, list[Update]] = {}
        pipelines.on_delete.append(self._forget)

    def _forget(self, pipeline_id: str) -> None:
        self._updates.pop(pipeline_id, None)

    def updates(self, pipeline_id: str) -> list[Update]:
        """The newest first."""
        self._pipelines.get(pipeline_id)
        return self._updates.get(pipeline_id, [])[::-1]

    def show(self, pipeline_id: str) -> Json:
        spec, updates = self._pipelines.get(pipeline_id), self.updates(pipeline_id)
        is_running = spec.get("continuous") or any(update.is_active for update in updates[:1])
        return without_empty(
            pipeline_id=pipeline_id,
            name=spec["name"],
            spec={
                name: value
                for name, value in spec.items()
                if name not in ("allow_duplicate_names", "pipeline_id", "dry_run")
            },
            state="RUNNING" if is_running else "IDLE",
            creator_user_name=self._pipelines.creator(pipeline_id),
            run_as_user_name=self._pipelines.creator(pipeline_id),
            latest_updates=[pick(update.info, "update_id", "state") for update in updates[:5]],
        )

    def start(self, pipeline_id: str, request: Json) -> str:
        spec = self._pipelines.get(pipeline_id)
        for active in (update for update in self.updates(pipeline_id)[:1] if update.is_active):
            raise ApiError(
                f"An active update '{active.info['update_id']}' already exists for pipeline '{pipeline_id}'.",
                code="INVALID_STATE",
            )
        script = self._scripts.take(Subject(0, "", spec.get("tags", {}), (), {}, pipeline=spec["name"]), set())
        update_id = self._ids.uuid("update", pipeline_id)
        own = {
            "pipeline_id": pipeline_id,
            "update_id": update_id,
            "creation_time": self._clock.now,
            "cause": "API_CALL",
        }
        update = Update(
            pick(request, "full_refresh", "refresh_selection", "validate_only") | own,
            script.plays[0] if script else Play(),
        )
        self._updates.setdefault(pipeline_id, []).append(update)
        self._stage(update, 0)
        return update_id

    def _stage(self, update: Update, index: int) -> None:
        ending = update.play.ending
        if index < len(update.play.states):
            stage = update.play.states[index]
            update.info["state"] = _STATES.get(stage.state, "RUNNING")
            update.timer = self._clock.after(stage.milliseconds, partial(self._stage, update, index + 1))
        else:
            update.info["state"] = (
                "CANCELED" if ending.result == "CANCELED" else "FAILED" if ending.failed else "COMPLETED"
            )

    def stop(self, pipeline_id: str) -> None:
        for update in self.updates(pipeline_id)[:1]:
            if update.is_active and update.timer:
                update.timer.cancel()
                update.info["state"] = "CANCELED"

    def get(self, pipeline_id: str, update_id: str) -> Update:
        for update in self.updates(pipeline_id):
            if update.info["update_id"] == update_id:
                return update
        raise NotFound(f"Update {update_id} does not exist")

    def polled(self, update: Update) -> None:
        timer = update.timer
        while self._clock.mode == "polls" and update.is_active and update.timer is timer and self._clock.step():
            pass

    def events(self, pipeline_id: str) -> list[Json]:
        return [
            {
                "event_type": "update_progress",
                "level": "ERROR" if (failed := update.info["state"] == "FAILED") else "INFO",
                "message": (failed and update.play.error) or f"Update is {update.info['state']}.",
                "origin": pick(update.info, "pipeline_id", "update_id"),
            }
            for update in self.updates(pipeline_id)
        ]

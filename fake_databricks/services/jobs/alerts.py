"""Which of a job's and a task's notifications an event sets off."""

from functools import partial

from fake_databricks.control.endings import Ending
from fake_databricks.core.json_objects import Json
from fake_databricks.iam.identity import WORKSPACE_ID
from fake_databricks.services.jobs.runs_service import Runs
from fake_databricks.services.jobs.scheduling.model import Attempt, Run, run_of
from fake_databricks.services.notifications import Email, Notifications

_TOO_LONG = "on_duration_warning_threshold_exceeded"


class Alerts:
    def __init__(self, runs: Runs, notifications: Notifications) -> None:
        self._clock = runs.attempts.clock
        self._notifications = notifications
        runs.scheduler.on_start.append(self._started)
        runs.scheduler.on_end.append(self._ended)
        runs.attempts.on_start.append(self._started)
        runs.attempts.on_close.append(self._closed)

    def _started(self, item: Run | Attempt) -> None:
        self._send(item, "on_start")
        for rule in _settings(item).get("health", {}).get("rules", ()):
            if rule.get("metric") == "RUN_DURATION_SECONDS":
                self._clock.after(
                    rule.get("value", 0) * 1000, lambda: None if item.ending else self._send(item, _TOO_LONG)
                )

    def _closed(self, attempt: Attempt) -> None:
        """Whether this was the last attempt shows only once the scheduler has decided on a retry."""
        if attempt.task.get("email_notifications") or attempt.task.get("webhook_notifications"):
            self._clock.after(0, partial(self._ended, attempt))

    def _ended(self, item: Run | Attempt) -> None:
        settings = _settings(item)
        quiet = settings.get("email_notifications", {}) | settings.get("notification_settings", {})
        retried = isinstance(item, Attempt) and item is not item.series[-1]
        if item.ending and not _is_silenced(item.ending, quiet, retried):
            self._send(item, "on_failure" if item.ending.failed else "on_success")

    def _send(self, item: Run | Attempt, event: str) -> None:
        run, settings = run_of(item), _settings(item)
        task_key = item.key if isinstance(item, Attempt) else None
        if task_key and "condition_task" in settings:
            return
        for address in settings.get("email_notifications", {}).get(event, ()):
            self._notifications.emails.append(
                Email(address, event, run.job.job_id, item.run_id, task_key, self._clock.now)
            )
        for webhook in settings.get("webhook_notifications", {}).get(event, ()):
            body = {
                "event_type": f"jobs.{event}",
                "workspace_id": WORKSPACE_ID,
                "run": {"run_id": item.run_id} | ({"parent_run_id": run.run_id} if task_key else {}),
                "job": {"job_id": run.job.job_id, "name": run.settings["name"]},
            }
            self._notifications.notify(
                webhook.get("id", ""), body | ({"task": {"task_key": task_key}} if task_key else {})
            )


def _settings(item: Run | Attempt) -> Json:
    return item.settings if isinstance(item, Run) else item.task


def _is_silenced(ending: Ending, quiet: Json, retried: bool) -> bool:
    return bool(
        ending.result in ("EXCLUDED", "DISABLED")
        or (ending.life_cycle == "SKIPPED" and quiet.get("no_alert_for_skipped_runs"))
        or (ending.result == "CANCELED" and quiet.get("no_alert_for_canceled_runs"))
        or (retried and quiet.get("alert_on_last_attempt"))
    )

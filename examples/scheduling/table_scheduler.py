"""This module is the code under test: a scheduler that keeps its rows in a table. It knows nothing of the fake."""

import base64
import hashlib
import json
import uuid

import urllib3
from databricks.sdk import WorkspaceClient
from databricks.sdk.service.sql import StatementParameterListItem, StatementState

TABLE = "`ops-team`.default.schedule"


def _parameter(name: str, value: object) -> StatementParameterListItem:
    """A parameter with no value is NULL."""
    return StatementParameterListItem(name=name, value=None if value is None else str(value))


class TableScheduler:
    """A table scheduler starts jobs and sends reminders when their rows are due."""

    def __init__(self, client: WorkspaceClient, warehouse_id: str) -> None:
        self._client = client
        self._warehouse_id = warehouse_id

    def _sql(self, statement: str, **values: object) -> list[list[str]]:
        parameters = [_parameter(name, value) for name, value in values.items()]
        reply = self._client.statement_execution.execute_statement(statement, self._warehouse_id, parameters=parameters)
        if reply.status.state != StatementState.SUCCEEDED:
            raise RuntimeError(reply.status)
        return reply.result.data_array or []

    def set_up(self) -> None:
        self._sql(f"CREATE TABLE IF NOT EXISTS {TABLE} (name string, due timestamp, job_id bigint, done_by string)")

    def put(self, name: str, due: str, job_id: int | None = None) -> None:
        """A row with no job is a reminder."""
        row = "SELECT :name AS name, CAST(:due AS timestamp) AS due, CAST(:job AS bigint) AS job_id, NULL AS done_by"
        either_way = "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
        self._sql(
            f"MERGE INTO {TABLE} t USING ({row}) s ON t.name = s.name {either_way}", name=name, due=due, job=job_id
        )

    def start_due_jobs(self) -> None:
        waiting = "job_id IS NOT NULL AND done_by IS NULL AND due <= current_timestamp()"
        for name, due, job_id in self._sql(f"SELECT name, due, job_id FROM {TABLE} WHERE {waiting}"):
            # The token follows from the row, so trying again, even after a crash, finds the same run.
            token = hashlib.sha256(json.dumps([name, due]).encode()).hexdigest()
            run_id = self._client.jobs.run_now(int(job_id), idempotency_token=token).run_id
            self._sql(f"UPDATE {TABLE} SET done_by = :run WHERE name = :name", run=run_id, name=name)

    def send_due_reminders(self) -> None:
        """The claim comes first, so a reminder is sent by one sender at most."""
        sender = uuid.uuid4()
        url = base64.b64decode(self._client.secrets.get_secret("ops", "webhook").value).decode()
        waiting = "job_id IS NULL AND done_by IS NULL AND due <= current_timestamp()"
        self._sql(f"UPDATE {TABLE} SET done_by = :sender WHERE {waiting}", sender=sender)
        with urllib3.PoolManager() as http:
            for [name] in self._sql(f"SELECT name FROM {TABLE} WHERE done_by = :sender", sender=sender):
                http.request("POST", url, json={"reminder": name})

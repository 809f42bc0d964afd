"""These tests put `TableScheduler` through a lost reply and a race."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from databricks.sdk.errors import InternalError
from databricks.sdk.service import jobs
from table_scheduler import TableScheduler
from werkzeug import Request, Response
from werkzeug.serving import make_server

pytestmark = pytest.mark.fake_workspace(catalogs=["ops-team"], clock="manual")


@pytest.fixture
def scheduler(fake_workspace):
    scheduler = TableScheduler(fake_workspace.client(), fake_workspace.warehouse_id)
    scheduler.set_up()
    return scheduler


def test_a_due_row_starts_its_job_once_though_the_first_reply_is_lost(fake_workspace, scheduler):
    api = fake_workspace.client().jobs
    job_id = api.create(tasks=[jobs.Task("report", notebook_task=jobs.NotebookTask("/report"))]).job_id
    scheduler.put("Ana's report", "2026-01-01 09:00", job_id)
    scheduler.put("Ana's report", "2026-01-01 06:00", job_id)
    scheduler.put("tomorrow", "2026-01-02 06:00", job_id)
    fake_workspace.clock.advance("7h")
    fake_workspace.faults.add(route="POST jobs/run-now", status=500, after=True)

    with pytest.raises(InternalError):
        scheduler.start_due_jobs()
    scheduler.start_due_jobs()
    scheduler.start_due_jobs()

    assert len(fake_workspace.journal.calls("POST jobs/run-now")) == 2
    assert len(list(api.list_runs())) == 1


def test_two_senders_at_once_deliver_each_reminder_once(fake_workspace, scheduler):
    secrets = fake_workspace.client().secrets
    names = [f"reminder {number}" for number in range(5)]
    for name in names:
        scheduler.put(name, "2026-01-01")
    scheduler.put("not yet", "2027-01-01")
    received = []

    @Request.application
    def webhook(request):
        received.append(request.json["reminder"])
        return Response()

    with make_server("127.0.0.1", 0, webhook) as server, ThreadPoolExecutor(2) as senders:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        secrets.create_scope("ops")
        secrets.put_secret("ops", "webhook", string_value=f"http://127.0.0.1:{server.port}/reminders")
        list(senders.map(TableScheduler.send_due_reminders, [scheduler] * 2))
        server.shutdown()

    assert sorted(received) == names

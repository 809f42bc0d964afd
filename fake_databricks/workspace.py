"""All the state of one workspace."""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from fake_databricks.catalog.metastore import Metastore
from fake_databricks.control.clock import Clock
from fake_databricks.control.faults import Faults
from fake_databricks.control.journal import Journal
from fake_databricks.control.rate_limits import RateLimits
from fake_databricks.control.scripts import Scripts
from fake_databricks.control.workspace_file import WorkspaceFile, read_settings
from fake_databricks.credentials import Credentials
from fake_databricks.errors import NotServed
from fake_databricks.files import Files
from fake_databricks.identity import Identity
from fake_databricks.ids import Ids
from fake_databricks.jobs.alerts import Alerts
from fake_databricks.jobs.playing import Work
from fake_databricks.jobs.runs import Attempt
from fake_databricks.jobs.service import Runs
from fake_databricks.jobs.store import Jobs
from fake_databricks.jobs.triggers import Triggers
from fake_databricks.notifications import Notifications
from fake_databricks.permissions import Permissions
from fake_databricks.secrets import Secrets
from fake_databricks.services.clusters import Clusters
from fake_databricks.services.pipelines import Pipelines
from fake_databricks.services.registry import Services
from fake_databricks.services.scim import Scim
from fake_databricks.shapes import Json
from fake_databricks.sql.engine import Engine
from fake_databricks.sql.statements import Statements
from fake_databricks.sql.warehouses import Warehouses

if TYPE_CHECKING:
    from fake_databricks.sql.thrift_service import ThriftService


def _thrift_service(engine: Engine, identity: Identity, ids: Ids) -> "ThriftService":
    try:
        from fake_databricks.sql.thrift_service import ThriftService
    except ImportError:
        raise NotServed("Thrift without its extra: install fake-databricks[thrift]") from None
    return ThriftService(engine, identity, ids)


class Workspace:
    """`source` is a workspace file's path, or a mapping of the same shape."""

    def __init__(self, source: WorkspaceFile = None, *, execute: bool = False) -> None:
        self.settings = read_settings(source, execute=execute)
        self.lock = threading.RLock()
        self.url = ""
        """Where it is served, once it is."""
        self.store: Callable[[str, Json], None] | None = None
        """Is told each change, if the workspace is kept on disk."""
        self._build()

    def keep(self, kind: str, /, **details: object) -> None:
        if self.store:
            self.store(kind, details)

    def reset(self, start: int | None = None) -> None:
        """Back to what the workspace file says, with an empty journal."""
        self.stop_work()
        self._build(start)
        self.keep("reset")

    def stop_work(self) -> None:
        """Ends every process and statement that is going on."""
        with self.lock:
            self.runs.player.stop_all()
            self.engine.cancel_all()

    def _build(self, start: int | None = None) -> None:
        settings, ids = self.settings, Ids()
        with self.lock:
            self.clock = clock = Clock(self.lock, settings.clock, settings.speed, start)
            self.scripts = Scripts(self.lock, settings.scripts, execute=settings.execute, is_open=settings.is_open)
            self.faults = Faults(self.lock, settings.faults)
            self.rate_limits = RateLimits() if settings.rate_limits else None
            self.journal = Journal([*settings.tokens, *settings.oauth_clients.values()])
            self.identity = identity = Identity(settings, ids)
            self.credentials = Credentials(settings, clock, ids, self.journal.hide)
            self.permissions = Permissions(identity)
            self.secrets = Secrets(identity, clock, self.journal.hide)
            self.notifications = Notifications(settings.webhooks, clock, ids)
            self.files = Files(clock, ids)
            self.metastore = Metastore(settings, identity, clock, ids)
            self.scim = Scim(identity)
            self.services = services = Services(identity, self.permissions, self.files, clock, ids)
            self.metastore.on_drop.append(services.dropped)
            self.pipelines = Pipelines(services["pipelines"], self.scripts, clock, ids)
            self.warehouses = Warehouses(services["sql/warehouses"], ids)
            self.engine = Engine(self.metastore, settings.sql_time_limit, self.journal.report, self.keep)
            self.clusters = Clusters(
                services["clusters"], services["instance-pools"], services["cluster-policies"], self.engine, ids
            )
            self.statements = Statements(self.engine, self.warehouses, identity, ids)
            self.thrift = cache(partial(_thrift_service, self.engine, identity, ids))
            self.jobs = Jobs(identity, self.permissions, clock, ids)
            self.runs = Runs(settings, self.jobs, self.scripts, identity, clock, ids, lambda: self.url)
            self.runs.player.prepare = self._prepare_work
            Triggers(self.jobs, self.runs, self.scripts, clock)
            Alerts(self.runs, self.notifications)
            self.runs.player.keep = self.keep
            for job in settings.jobs:
                self.jobs.preload(job)

    def _prepare_work(self, attempt: Attempt) -> Work:
        from fake_databricks.builds.preparation import prepare

        try:
            return prepare(self, attempt)
        except NotServed as error:
            self.journal.report(str(error))
            raise

    def inventory(self) -> set[tuple[str, str]]:
        """The kind and name of everything that a client can create and delete."""
        with self.lock:
            holders = (self.metastore, self.files, self.jobs, self.secrets, self.services, self.identity)
            return {item for holder in holders for item in holder.inventory()}

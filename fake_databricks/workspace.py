"""All the state of one workspace."""

import threading
from collections.abc import Callable, Collection
from functools import cache, partial
from typing import TYPE_CHECKING

from fake_databricks.control.clock import ControlledClock
from fake_databricks.control.faults import Faults
from fake_databricks.control.journal import Journal
from fake_databricks.control.rate_limits import RateLimits
from fake_databricks.control.scripts import Scripts
from fake_databricks.control.workspace_file import WorkspaceFile, read_settings
from fake_databricks.core.errors import NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json
from fake_databricks.iam.credentials import Credentials
from fake_databricks.iam.identity import Identity
from fake_databricks.iam.permissions import Permissions
from fake_databricks.iam.scim import Scim
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.compute.clusters import Clusters
from fake_databricks.services.files.dbfs import Dbfs
from fake_databricks.services.files.volumes import VolumeFiles
from fake_databricks.services.files.workspace_tree import Files
from fake_databricks.services.jobs.alerts import Alerts
from fake_databricks.services.jobs.definition.saved_jobs import Jobs
from fake_databricks.services.jobs.runs_service import Runs
from fake_databricks.services.jobs.scheduling.model import Attempt
from fake_databricks.services.jobs.scheduling.task_runner import RealWork, Work
from fake_databricks.services.jobs.triggers import Triggers
from fake_databricks.services.notifications import Notifications
from fake_databricks.services.object_permissions import register_object_types
from fake_databricks.services.pipelines.updates import Pipelines
from fake_databricks.services.registry import Services
from fake_databricks.services.secrets import Secrets
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.statement_execution import Statements
from fake_databricks.services.sql.warehouses import Warehouses

if TYPE_CHECKING:
    from fake_databricks.services.sql.thrift.service import ThriftService


def _thrift_service(engine: Engine, identity: Identity, ids: Ids) -> "ThriftService":
    try:
        from fake_databricks.services.sql.thrift.service import ThriftService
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

    def record_change(self, kind: str, /, **details: object) -> None:
        if self.store:
            self.store(kind, details)

    keep = record_change  # The name that it was released under.

    def reset(self, start: int | None = None) -> None:
        """Back to what the workspace file says, with an empty journal."""
        self.stop_work()
        self._build(start)
        self.record_change("reset")

    def stop_work(self) -> None:
        """Ends every process and statement that is going on."""
        with self.lock:
            self.runs.player.stop_all()
            self.engine.cancel_all()

    def _build(self, start: int | None = None) -> None:
        settings, ids = self.settings, Ids()
        with self.lock:
            self.clock = clock = ControlledClock(self.lock, settings.clock, settings.speed, start)
            self.scripts = Scripts(self.lock, settings.scripts, execute=settings.execute, is_open=settings.is_open)
            self.faults = Faults(self.lock, settings.faults)
            self.rate_limits = RateLimits() if settings.rate_limits else None
            self.journal = Journal([*settings.tokens, *settings.oauth_clients.values()])
            self.identity = identity = Identity(settings, ids)
            self.credentials = Credentials(settings, clock, ids, self.journal.hide)
            self.permissions = Permissions(identity)
            self.secrets = Secrets(identity, clock, self.journal.hide)
            self.notifications = Notifications(settings.webhooks, clock, ids, self.lock)
            self.files = Files(clock, ids)
            self.metastore = Metastore(settings, identity, clock, ids)
            self.scim = Scim(identity)
            self.services = services = Services(identity, clock, ids)
            register_object_types(self.permissions, services, self.files)
            self.conf: dict[str, str] = {}
            self.published_dashboards: dict[str, Json] = {}
            self.dbfs = Dbfs(clock, ids)
            self.volume_files = VolumeFiles(clock)
            self.metastore.on_drop.append(lambda securable: self.volume_files.discard(securable.id))
            self.pipelines = Pipelines(services["pipelines"], self.scripts, clock, ids)
            self.warehouses = Warehouses(services["sql/warehouses"], ids)
            self.engine = Engine(
                self.metastore, self.lock, settings.sql_time_limit, self.journal.report, self.record_change
            )
            self.clusters = Clusters(
                services["clusters"], services["instance-pools"], services["cluster-policies"], self.engine, ids
            )
            self.statements = Statements(self.engine, self.warehouses, identity, ids)
            self.thrift = cache(partial(_thrift_service, self.engine, identity, ids))
            self.jobs = Jobs(identity, self.permissions, clock, ids)
            real_work = RealWork(self.lock, self._prepare_work, self.record_change)
            self.runs = Runs(settings, self.jobs, self.scripts, identity, clock, ids, lambda: self.url, real_work)
            Triggers(self.jobs, self.runs, self.scripts, clock)
            Alerts(self.runs, self.notifications)
            for job in settings.jobs:
                self.jobs.preload(job)

    def _prepare_work(self, attempt: Attempt) -> Work:
        from fake_databricks.executors.prepare import prepare

        try:
            return prepare(self, attempt)
        except NotServed as error:
            self.journal.report(str(error))
            raise

    def inventory(self) -> set[tuple[str, str]]:
        """The kind and name of everything that a client can create and delete."""
        with self.lock:
            holders = (self.metastore, self.files, self.jobs, self.secrets, self.dbfs, self.services, self.identity)
            return {item for holder in holders for item in holder.inventory()}

    @property
    def is_working(self) -> bool:
        """Whether a task is really running now. Moving the clock does not end such a task."""
        return bool(self.runs.player.working)

    def drop_securables(self, items: Collection[tuple[str, str]]) -> list[str]:
        """Drops the Unity Catalog objects among these items of the inventory, and names the outermost of them."""
        with self.lock:
            found = [each for each in self.metastore.root.descendants() if (each.kind, each.full_name) in items]
            outermost = [each for each in found if each.parent not in found]
            for securable in outermost:
                self.metastore.drop(securable, force=True)
        return sorted(f"{each.kind} {each.full_name}" for each in outermost)

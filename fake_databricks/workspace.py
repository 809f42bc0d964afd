"""This module builds a workspace out of its services. All state lives in one, and none at module level."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from fake_databricks.control.clock import ControlledClock
from fake_databricks.control.faults import Faults
from fake_databricks.control.journal import Journal
from fake_databricks.control.rate_limits import RateLimits
from fake_databricks.control.scripts import Scripts
from fake_databricks.control.workspace_file import Settings, WorkspaceFile, read_settings
from fake_databricks.core.errors import NotServed, NotStored
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.iam.credentials import Credentials
from fake_databricks.iam.identity import Identity
from fake_databricks.iam.permissions import Permissions
from fake_databricks.iam.scim import Scim
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.compute.clusters import Clusters
from fake_databricks.services.compute.commands import ClusterCommands
from fake_databricks.services.files.dbfs import Dbfs
from fake_databricks.services.files.volumes import VolumeFiles
from fake_databricks.services.files.workspace_tree import WorkspaceTree
from fake_databricks.services.jobs.alerts import Alerts
from fake_databricks.services.jobs.definition.saved_jobs import Jobs
from fake_databricks.services.jobs.runs_service import Runs
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.workers import PreparedWork, Workers
from fake_databricks.services.jobs.triggers import Triggers
from fake_databricks.services.notifications import Notifications, call_webhook
from fake_databricks.services.object_permissions import register_object_types
from fake_databricks.services.pipelines.updates import Pipelines
from fake_databricks.services.registry import Services
from fake_databricks.services.secrets import Secrets
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.statement_execution import Statements
from fake_databricks.services.sql.warehouses import Warehouses

if TYPE_CHECKING:
    from fake_databricks.services.sql.thrift.service import ThriftService


class Workspace:
    """A workspace holds all the state of one fake, and knows no HTTP. `FakeDatabricks` and `create_app` serve one.

    `source` is the path of a workspace file, or a mapping of the same shape. An invalid one raises `SetupError`.
    With `execute`, dbt and SQL file tasks that no script matches really run. `Settings` and `state` are for
    `serve --state`, whose store has both. By default the state lives in memory.
    """

    def __init__(
        self, source: WorkspaceFile | Settings = None, *, execute: bool = False, state: State | None = None
    ) -> None:
        self.settings = source if isinstance(source, Settings) else read_settings(source, execute=execute)
        """The workspace file's content, with its defaults."""
        self.lock = threading.RLock()
        """Hold this while you use a service directly. `clock.advance`, `scripts.add` and `faults.add` take it."""
        self.url = ""
        """Where the workspace is served, once it is."""
        self.state = state or State()
        """The tables in which the services keep their records."""
        self.store: Callable[[str, Json], None] | None = None
        """If you set this, `keep` calls it. The workspace itself no longer uses either."""
        self._build()

    def keep(self, kind: str, /, **details: object) -> None:
        """Passes its arguments on to `store`, if that is set."""
        if self.store:
            self.store(kind, details)

    def settle(self) -> None:
        """Lets all that is due happen. If that cannot be stored, it stays due. The caller holds the lock."""
        with suppress(NotStored):
            self.clock.settle()
            self.state.commit()

    def reset(self, start: int | None = None) -> None:
        """Puts the workspace back to what its file says, with an empty journal.

        Every service is replaced by a new one. `start` sets the new clock, in milliseconds since the epoch.
        """
        self.stop_work()
        with self.lock:
            self.engine.cancel_all()  # A statement may have started since, and it uses the file of rows.
            old_parts = dict(vars(self))  # If the reset cannot be stored, the old state and services go on.
            try:
                with self.state.erasing() as empty_state:
                    self.state = empty_state
                    self._build(start)
            except BaseException:
                vars(self).update(old_parts)
                raise

    def stop_work(self) -> None:
        """Ends every task that is really running and every SQL statement, and waits until they are gone."""
        with self.lock:
            self._workers.stop_all()
            self.engine.cancel_all()

    @property
    def is_working(self) -> bool:
        """Whether a task is really running now. Moving the clock does not end such a task."""
        return bool(self.runs.task_runner.working_ids)

    def inventory(self) -> set[tuple[str, str]]:
        """Returns the kind and the name of each object that a client can create and delete."""
        with self.lock:
            holders = (self.metastore, self.files, self.jobs, self.secrets, self.dbfs, self.services, self.identity)
            return {item for holder in holders for item in holder.inventory()}

    def drop_securables(self, items: Collection[tuple[str, str]]) -> list[str]:
        """Drops the Unity Catalog objects among these items of the inventory, and names the outermost of them."""
        with self.lock:
            tree = self.metastore.tree
            listed = {
                each.id: each for each in tree.descendants(tree.root) if (each.kind, tree.full_name(each)) in items
            }
            outermost = [each for each in listed.values() if each.parent_id not in listed]
            names = sorted(f"{each.kind} {tree.full_name(each)}" for each in outermost)
            # The innermost go first, since a catalog may be listed with a table but without that table's schema.
            for securable in reversed(outermost):
                self.metastore.drop(securable, force=True)
            self.state.commit()
        return names

    def _build(self, start: int | None = None) -> None:
        """Makes every service anew. Each step uses only what the steps before it have made."""
        with self.lock:
            ids = Ids(self.state.table("id draws", str, int))
            self._build_controls(start)
            self._build_identity(ids)
            self._build_storage(ids)
            self._build_resources(ids)
            self._build_compute(ids)
            self._build_jobs(ids)

    def _build_controls(self, start: int | None) -> None:
        settings = self.settings
        self.clock = ControlledClock(self.state, self.lock, settings.clock, settings.speed, start)
        self.scripts = Scripts(
            self.state, self.lock, settings.scripts, execute=settings.execute, is_open=settings.is_open
        )
        self.faults = Faults(self.state, self.lock, settings.faults)
        self.rate_limits = RateLimits() if settings.rate_limits else None
        self.journal = Journal([*settings.tokens, *settings.oauth_clients.values()])

    def _build_identity(self, ids: Ids) -> None:
        self.identity = Identity(self.state, self.settings, ids)
        self.credentials = Credentials(self.state, self.settings, self.clock, ids, self.journal.hide)
        self.permissions = Permissions(self.state, self.identity)
        self.scim = Scim(self.identity)

    def _build_storage(self, ids: Ids) -> None:
        self.secrets = Secrets(self.state, self.identity, self.clock, self.journal.hide)
        self.files = WorkspaceTree(self.state, self.clock, ids)
        self.dbfs = Dbfs(self.state, self.clock, ids)
        self.volume_files = VolumeFiles(self.state, self.clock)
        self.metastore = Metastore(self.state, self.settings, self.identity, self.clock, ids)
        self.metastore.on_drop.append(self._discard_volume_files)

    def _build_resources(self, ids: Ids) -> None:
        self.notifications = Notifications(self.state, self.settings.webhooks, self.clock, ids, self._call_webhook)
        self.services = Services(self.state, self.identity, self.clock, ids)
        register_object_types(self.permissions, self.services, self.files)
        self.conf_values = self.state.table("workspace conf", str, str)
        self.published_dashboards = self.state.table("published dashboards", str, Json)

    def _build_compute(self, ids: Ids) -> None:
        services = self.services
        self.pipelines = Pipelines(self.state, services["pipelines"], self.scripts, self.clock, ids)
        self.warehouses = Warehouses(self.state, services["sql/warehouses"], ids)
        self.engine = Engine(self.state, self.metastore, self.lock, self.settings.sql_time_limit, self.journal.report)
        self.clusters = Clusters(
            self.state, services["clusters"], services["instance-pools"], services["cluster-policies"]
        )
        self.cluster_commands = ClusterCommands(self.state, services["clusters"], self.engine, ids)
        self.statements = Statements(self.state, self.engine, self.warehouses, self.identity)
        self.thrift = cache(partial(_load_thrift_service, self.engine, self.identity, ids))
        """This returns the Thrift service, which is loaded by the first call."""

    def _build_jobs(self, ids: Ids) -> None:
        self.jobs = Jobs(self.state, self.identity, self.permissions, self.clock, ids)
        self.permissions.register("jobs", self.jobs.object_type())
        history = History(self.state)
        self._workers = self._new_workers()
        self.runs = Runs(
            self.state,
            self.settings,
            self.jobs,
            history,
            self.scripts,
            self.identity,
            self.clock,
            ids,
            workspace_url=lambda: self.url,
            workers=self._workers,
            observer=Alerts(self.clock, history, self.notifications),
        )
        triggers = Triggers(self.state, self.jobs, self.runs, self.scripts, self.clock)
        # Runs are built on jobs, and triggers on both. Events that go the other way reach them as listeners.
        self.jobs.add_listener(self.runs)
        self.jobs.add_listener(triggers)
        self.runs.add_listener(triggers)
        self.clock.add_advance_check(triggers.check_advance)
        self.state.once("jobs", self._preload_jobs)

    def _preload_jobs(self) -> None:
        for job in self.settings.jobs:
            self.jobs.preload(job)

    def _discard_volume_files(self, dropped: Securable) -> None:
        self.volume_files.discard(dropped.id)

    def _call_webhook(self, webhook: Json, body: Json) -> str:
        return call_webhook(self.lock, webhook, body)

    def _new_workers(self) -> Workers:
        return Workers(self.state, self.lock, self.clock, self._prepare_work)

    def _prepare_work(self, run: Run, attempt: Attempt) -> PreparedWork:
        # This is imported late, so that a workspace that runs nothing for real starts without it.
        from fake_databricks.executors.prepare import prepare

        try:
            return prepare(self, run, attempt)
        except NotServed as error:
            self.journal.report(str(error))
            raise


def _load_thrift_service(engine: Engine, identity: Identity, ids: Ids) -> "ThriftService":
    try:
        from fake_databricks.services.sql.thrift.service import ThriftService
    except ImportError:
        raise NotServed("Thrift without its extra: install fake-databricks[thrift]") from None
    return ThriftService(engine, identity, ids)

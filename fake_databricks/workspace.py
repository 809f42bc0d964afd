"""This module builds a workspace out of its services. Its account owns what workspaces share."""

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import TYPE_CHECKING

from fake_databricks.account import FIRST_WORKSPACE_ID, Account
from fake_databricks.control.clock import ControlledClock
from fake_databricks.control.rate_limits import RateLimits
from fake_databricks.control.workspace_file import ADMIN, Settings, WorkspaceFile, read_settings
from fake_databricks.core.errors import NotFound, NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.hosted_metastore import HostedMetastore
from fake_databricks.iam.identity import Identity
from fake_databricks.iam.permissions import Permissions
from fake_databricks.iam.scim import Scim
from fake_databricks.iam.workspace_identity import WorkspaceIdentity
from fake_databricks.resources.registry import Services
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.compute.clusters import Clusters
from fake_databricks.services.compute.commands import ClusterCommands
from fake_databricks.services.files.dbfs import Dbfs
from fake_databricks.services.files.linked_documents import follow_deletes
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
from fake_databricks.services.secrets import Secrets
from fake_databricks.services.sql.engine import Engine, SqlCatalog
from fake_databricks.services.sql.query_history import QueryHistory
from fake_databricks.services.sql.session import LEGACY_CATALOG
from fake_databricks.services.sql.statement_execution import Statements
from fake_databricks.services.sql.warehouses import Warehouses

if TYPE_CHECKING:
    from fake_databricks.services.sql.thrift.service import ThriftService

_DEFAULT_NAMESPACE = "default_namespace_ws"


class Workspace:
    """A workspace holds the services that clients call, and knows no HTTP. `FakeDatabricks` and `create_app` serve one.

    A new `Workspace` is the first of a new account. `source` is the path of a workspace file, or a mapping of the same
    shape. An invalid one raises `SetupError`. With `execute`, dbt and SQL file tasks that no script matches really
    run. `default_cloud` counts as the file's `cloud`, unless the file has that key. `Settings` and `state` are for
    `serve --state`, whose store has both. By default the state lives in memory.
    """

    def __init__(
        self,
        source: WorkspaceFile | Settings = None,
        *,
        execute: bool = False,
        default_cloud: str | None = None,
        state: State | None = None,
    ) -> None:
        if not isinstance(source, Settings):
            source = read_settings(source, execute=execute, default_cloud=default_cloud)
        self._join(Account(source, state or State(), self), FIRST_WORKSPACE_ID)
        self.account.build()

    def sibling(self, workspace_id: int) -> "Workspace":
        """Makes another workspace of the same account, which must then `build` it. Only the account calls this."""
        sibling = Workspace.__new__(Workspace)
        sibling._join(self.account, workspace_id)
        return sibling

    def _join(self, account: Account, workspace_id: int) -> None:
        self.account = account
        """The account that owns the workspace."""
        self.id = workspace_id
        """The workspace's id."""
        self.settings = account.settings
        """The workspace file's content, with its defaults."""
        self.lock = account.lock
        """Hold this while you use a service directly. `clock.advance`, `scripts.add` and `faults.add` take it."""
        self._url = ""
        self.store: Callable[[str, Json], None] | None = None
        """If you set this, `keep` calls it. The workspace itself no longer uses either."""

    @property
    def name(self) -> str:
        """The workspace's name. The first workspace's is `default`."""
        return self.account.workspace_names.get(self.id, "")

    @property
    def is_removed(self) -> bool:
        return self.account.workspaces.get(self.id) is not self

    @property
    def url(self) -> str:
        """Where the workspace is served, once it is."""
        if self._url or self.id == FIRST_WORKSPACE_ID:
            return self._url
        return self.account.url_of(self.id)

    @url.setter
    def url(self, url: str) -> None:
        self._url = url

    @property
    def hosted_metastore(self) -> HostedMetastore:
        """All that the workspace's metastore holds. It raises the API's error if the workspace has no metastore."""
        hosted = self.account.metastores.assigned_to(self.id)
        if hosted is None:
            raise NotFound("No metastore assigned for the current workspace.", code="METASTORE_DOES_NOT_EXIST")
        return hosted

    @property
    def metastore(self) -> Metastore:
        return self.hosted_metastore.metastore

    @property
    def volume_files(self) -> VolumeFiles:
        return self.hosted_metastore.volume_files

    @property
    def default_catalog(self) -> str:
        """The default namespace setting comes before the catalog that the metastore's assignment names."""
        assignment = self.account.metastores.assignment(self.id)
        if assignment is None:
            return LEGACY_CATALOG
        settings = self.services.collections.get("workspace_settings_v2")
        if settings and _DEFAULT_NAMESPACE in settings and "value" in settings.get(_DEFAULT_NAMESPACE):
            return str(settings.get(_DEFAULT_NAMESPACE)["value"]["value"])
        return assignment.default_catalog

    def keep(self, kind: str, /, **details: object) -> None:
        """Passes its arguments on to `store`, if that is set."""
        if self.store:
            self.store(kind, details)

    def settle(self) -> None:
        """Lets all that is due happen. If that cannot be stored, it stays due. The caller holds the lock."""
        self.account.settle()

    def reset(self, start: int | None = None) -> None:
        """Puts the whole account back to what the workspace file says, with an empty journal.

        Every service is replaced by a new one. `start` sets the new clock, in milliseconds since the epoch.
        """
        self.account.reset(start)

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
        """Returns the kind and the name of each object that a client can create and delete, also in the metastore."""
        with self.lock:
            holders = (self.files, self.jobs, self.secrets, self.dbfs, self.services, self.identity, self.credentials)
            items = {item for holder in holders for item in holder.inventory()}
            if hosted := self.account.metastores.assigned_to(self.id):
                items |= hosted.inventory()
            return items

    def drop_securables(self, items: Collection[tuple[str, str]]) -> list[str]:
        """Drops the Unity Catalog objects among these items of the inventory, and names the outermost of them."""
        with self.lock, self.identity.acting_as(ADMIN):
            hosted = self.account.metastores.assigned_to(self.id)
            names = hosted.metastore.drop_listed(items) if hosted else []
            self.state.commit()
        return names

    def build(self, state: State, clock: ControlledClock, ids: Ids) -> None:
        """Makes every service anew. Only the account calls this. Each step uses what the steps before it have made."""
        self.state = state
        """The tables in which the services keep their records."""
        self.clock = clock
        self.ids = ids
        self.scripts = self.account.scripts
        self.faults = self.account.faults
        self.journal = self.account.journal
        self.rate_limits = RateLimits() if self.settings.rate_limits else None
        self._build_identity(ids)
        self._build_storage(ids)
        self._build_resources(ids)
        self._build_compute(ids)
        self._build_jobs(ids)

    def _build_identity(self, ids: Ids) -> None:
        account = self.account
        self.identity = WorkspaceIdentity(self.state, account.callers, account.identity, ids, self.id)
        self.credentials = account.new_credentials(self.state, ids)
        self.permissions = Permissions(self.state, self.identity)
        self.scim = Scim(self.state, self.identity)

    def _build_storage(self, ids: Ids) -> None:
        self.secrets = Secrets(self.state, self.identity, self.clock, self.journal.hide)
        self.files = WorkspaceTree(self.state, self.identity, self.clock, ids)
        self.dbfs = Dbfs(self.state, self.clock, ids)
        self.identity.on_join.append(self.files.add_home)
        if self.id == FIRST_WORKSPACE_ID:
            self.state.once("principals", partial(self.identity.start_as_first, self.settings))

    def _build_resources(self, ids: Ids) -> None:
        self.notifications = Notifications(self.state, self.settings.webhooks, self.clock, ids, self._call_webhook)
        self.services = Services(self.state, self.identity, self.clock, ids)
        follow_deletes(self.files, self.services)
        register_object_types(self.permissions, self.services, self.files)
        self.conf_values = self.state.table("workspace conf", str, str)
        self.published_dashboards = self.state.table("published dashboards", str, Json)

    def _build_compute(self, ids: Ids) -> None:
        services = self.services
        self.pipelines = Pipelines(self.state, services["pipelines"], self.scripts, self.clock, ids)
        self.warehouses = Warehouses(self.state, services["sql/warehouses"], ids)
        self.engine = Engine(
            self.state,
            self.identity,
            self._sql_catalog,
            self.lock,
            self.settings.sql_time_limit,
            self.journal.report,
            QueryHistory(self.identity, self.clock),
        )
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
            workspace=self,
            workers=self._workers,
            observer=Alerts(self.clock, history, self.notifications, self.id),
        )
        self.triggers = Triggers(self.state, self.jobs, self.runs, self.scripts, self.clock)
        # Runs are built on jobs, and triggers on both. Events that go the other way reach them as listeners.
        self.jobs.add_listener(self.runs)
        self.jobs.add_listener(self.triggers)
        self.runs.add_listener(self.triggers)
        if self.id == FIRST_WORKSPACE_ID:
            self.state.once("jobs", self._preload_jobs)

    def _preload_jobs(self) -> None:
        for job in self.settings.jobs:
            self.jobs.preload(job)

    def _sql_catalog(self) -> SqlCatalog:
        assigned = self.account.metastores.assigned_to(self.id)
        hosted = assigned or self.account.metastores.empty
        return SqlCatalog(hosted.metastore, hosted.storage, self.default_catalog, is_assigned=assigned is not None)

    def _call_webhook(self, webhook: Json, body: Json) -> str:
        return call_webhook(self.lock, webhook, body)

    def _new_workers(self) -> Workers:
        return Workers(self.state, self.lock, self.clock, self.identity, self._prepare_work)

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

"""All the state of one workspace."""

import threading

from fake_databricks.catalog.metastore import Metastore
from fake_databricks.control.clock import Clock
from fake_databricks.control.faults import Faults
from fake_databricks.control.journal import Journal
from fake_databricks.control.scripts import Scripts
from fake_databricks.control.workspace_file import WorkspaceFile, read_settings
from fake_databricks.files import Files
from fake_databricks.identity import Identity
from fake_databricks.ids import Ids
from fake_databricks.jobs.scheduler import Scheduler
from fake_databricks.jobs.store import Jobs
from fake_databricks.sql.statements import Statements
from fake_databricks.sql.warehouses import Warehouses


class Workspace:
    """`source` is a workspace file's path, or a mapping of the same shape."""

    def __init__(self, source: WorkspaceFile = None) -> None:
        self.settings = read_settings(source)
        self.lock = threading.RLock()
        self.reset()

    def reset(self) -> None:
        """Back to what the workspace file says, with an empty journal."""
        settings, ids = self.settings, Ids()
        with self.lock:
            self.clock = Clock(self.lock, settings.clock, settings.speed)
            self.scripts = Scripts(self.lock, settings.scripts)
            self.faults = Faults(self.lock, settings.faults)
            self.journal = Journal([*settings.tokens, *settings.oauth_clients.values()])
            self.identity = Identity(settings, ids)
            self.files = Files(self.clock, ids)
            self.metastore = Metastore(settings, self.identity, self.clock, ids)
            self.warehouses = Warehouses(ids)
            self.statements = Statements(self.metastore, self.warehouses, ids)
            self.jobs = Jobs(self.clock, ids)
            self.runs = Scheduler(self.jobs, self.scripts, self.clock, ids, settings.task_limit)

    def inventory(self) -> set[tuple[str, str]]:
        """The kind and name of everything that a client can create and delete."""
        with self.lock:
            return {*self.metastore.inventory(), *self.files.inventory(), *self.jobs.inventory()}

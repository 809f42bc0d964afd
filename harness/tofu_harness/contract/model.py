"""This module holds the parts of a contract that the harness acts on, as immutable values."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

# A build's job carries these two tags, and is found in the state by them.
PRODUCT_TAG = "fluid_product"
BUILD_TAG = "fluid_build"

Tags = Mapping[str, str]
EnforcementMode = Literal["strict", "advisory", "audit"]


class ContractColumn(NamedTuple):
    """A contract column is one column of an exposed table."""

    name: str
    type: str
    """The SQL type, spelt as the service reads it back, so that the next plan is empty."""
    required: bool
    description: str
    tags: Tags


Column = ContractColumn
"""This is the name under which `ContractColumn` was released."""


class Expose(NamedTuple):
    """An expose is one table that a contract offers to its consumers."""

    id: str
    catalog: str
    schema: str
    table: str
    region: str | None
    """The cloud region in which the table must lie, if the contract names one."""
    description: str
    columns: tuple[ContractColumn, ...]
    readers: tuple[str, ...]
    """The principals that are granted SELECT."""
    writers: tuple[str, ...]
    """The principals that are granted MODIFY."""
    schema_tags: Tags
    table_tags: Tags

    @property
    def schema_name(self) -> str:
        """This is the schema's full name, such as `main.gold`."""
        return f"{self.catalog}.{self.schema}"


class Schedule(NamedTuple):
    """A schedule says when a build's job runs."""

    quartz: str
    """The cron expression, in the Quartz form that Databricks takes."""
    timezone: str


class Build(NamedTuple):
    """A build is a dbt project that fills exposed tables. Each build becomes one job."""

    key: str
    """The build's `id`, or `build_<position>` if it has none."""
    files: Mapping[str, bytes]
    """The files of the dbt project, by relative path."""
    model: str | None
    """The dbt model that is built, with its parents and children. None builds the whole project."""
    outputs: tuple[Expose, ...]
    """The tables that the build fills."""
    schedule: Schedule | None
    continuous: bool
    attempts: int
    """How often a run may try the build, the first time included."""
    retry_delay_ms: int
    timeout_seconds: int
    """How long one attempt may take, or 0 for no limit."""
    allows_full_refresh: bool


class Sovereignty(NamedTuple):
    """A contract's sovereignty says in which regions its tables may lie."""

    jurisdiction: str | None
    allowed: tuple[str, ...]
    """The allowed regions. If there are none, any region that is not denied is allowed."""
    denied: tuple[str, ...]
    mode: EnforcementMode
    """Under `strict`, every finding blocks an apply. Under `advisory` and `audit`, only a denied region does."""


class Contract(NamedTuple):
    """A contract describes one data product: its tables, the builds that fill them, and where they may lie."""

    path: Path
    """The file that it was read from."""
    id: str
    exposes: tuple[Expose, ...]
    builds: tuple[Build, ...]
    consumes: tuple[str, ...]
    """The ids of the products that this one reads from."""
    sovereignty: Sovereignty | None

    def job_name(self, build: Build) -> str:
        """Returns the name of the job that runs a build."""
        return f"fluid {self.id} {build.key}"

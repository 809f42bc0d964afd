"""The part of a contract that we act on."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

PRODUCT_TAG = "fluid_product"
BUILD_TAG = "fluid_build"

Tags = Mapping[str, str]


class Column(NamedTuple):
    name: str
    type: str
    """As the service reads it back, so that the next plan is empty."""
    required: bool
    description: str
    tags: Tags


class Expose(NamedTuple):
    id: str
    catalog: str
    schema: str
    table: str
    region: str | None
    description: str
    columns: tuple[Column, ...]
    readers: tuple[str, ...]
    writers: tuple[str, ...]
    schema_tags: Tags
    table_tags: Tags

    @property
    def schema_name(self) -> str:
        return f"{self.catalog}.{self.schema}"


class Schedule(NamedTuple):
    quartz: str
    timezone: str


class Build(NamedTuple):
    key: str
    files: Mapping[str, bytes]
    """The dbt project, by relative path."""
    model: str | None
    outputs: tuple[Expose, ...]
    schedule: Schedule | None
    continuous: bool
    attempts: int
    retry_delay_ms: int
    timeout_seconds: int
    allows_full_refresh: bool


class Sovereignty(NamedTuple):
    jurisdiction: str | None
    allowed: tuple[str, ...]
    denied: tuple[str, ...]
    mode: str


class Contract(NamedTuple):
    path: Path
    id: str
    exposes: tuple[Expose, ...]
    builds: tuple[Build, ...]
    consumes: tuple[str, ...]
    sovereignty: Sovereignty | None

    def job_name(self, build: Build) -> str:
        return f"fluid {self.id} {build.key}"

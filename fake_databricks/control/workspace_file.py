"""The workspace file: what a workspace holds and does before any client calls it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from fake_databricks.control.faults import Fault, read_fault
from fake_databricks.control.scripts import Script, read_script
from fake_databricks.core import documents
from fake_databricks.core.clock import MODES
from fake_databricks.core.documents import Field
from fake_databricks.core.names import name_problem

ADMIN = "admin@example.com"

WorkspaceFile = str | os.PathLike[str] | Mapping[str, object] | None


class Settings(NamedTuple):
    region: str
    catalogs: tuple[str, ...]
    users: tuple[str, ...]
    groups: Mapping[str, tuple[str, ...]]
    """With their members."""
    service_principals: tuple[str, ...]
    tokens: Mapping[str, str]
    """With the principal that each stands for."""
    oauth_clients: Mapping[str, str]
    clock: str
    speed: int
    task_limit: int
    execute: bool
    sql_time_limit: int
    """In milliseconds."""
    page_size: int
    empty_pages: bool
    jobs: tuple[Field, ...]
    rate_limits: bool
    run_expiry: bool
    serverless_retries: bool
    webhooks: dict[str, str]
    scripts: tuple[Script, ...]
    faults: tuple[Fault, ...]

    @property
    def is_open(self) -> bool:
        return not self.tokens and not self.oauth_clients

    @property
    def runs_code(self) -> bool:
        return self.execute or any(script.executes for script in self.scripts)


def read_settings(source: WorkspaceFile, *, execute: bool = False) -> Settings:
    """A workspace that runs the caller's code never takes just any token."""
    settings = _read(source, execute)
    if settings.is_open and settings.runs_code:
        return settings._replace(tokens={f"fake-{os.urandom(20).hex()}": ADMIN})
    return settings


def _read(source: WorkspaceFile, execute: bool) -> Settings:
    file = documents.load(Path(source)) if isinstance(source, str | os.PathLike) else Field(source, source="workspace")
    file.allow(*Settings._fields)
    if file["speed"] and file["clock"].text("") != "wall":
        file["speed"].fail("needs 'clock: wall'")
    users, robots = tuple(user.lower() for user in file["users"].texts()), file["service_principals"].texts()
    groups = _keyed(file["groups"])

    def known(field: Field, *others: str) -> str:
        name = field.text().lower() if "@" in field.text() else field.text()
        if name not in (ADMIN, *users, *robots, *others):
            field.fail(f"'{name}' must be listed under users or service_principals")
        return name

    return Settings(
        region=file["region"].text("eu-central-1"),
        catalogs=tuple(dict.fromkeys(map(_catalog_name, file["catalogs"]))) if file["catalogs"] else ("main",),
        users=users,
        groups={name: tuple(known(each, *groups) for each in members) for name, members in groups.items()},
        service_principals=robots,
        tokens={
            _credential(Field(token, "tokens", file.source)): known(who) if who else ADMIN
            for token, who in _keyed(file["tokens"], secret=True).items()
        },
        oauth_clients={client: _credential(secret) for client, secret in file["oauth_clients"].items()},
        clock=file["clock"].choice(MODES, "polls"),
        speed=file["speed"].integer(1, least=1, most=100_000),
        task_limit=file["task_limit"].integer(2000, least=1),
        execute=file["execute"].flag() or execute,
        sql_time_limit=file["sql_time_limit"].milliseconds("30s"),
        page_size=file["page_size"].integer(2**31, least=1),
        empty_pages=file["empty_pages"].flag(),
        jobs=tuple(job.allow("job_id", "settings") for job in file["jobs"]),
        rate_limits=file["rate_limits"].flag(),
        run_expiry=file["run_expiry"].flag(),
        serverless_retries=file["serverless_retries"].flag(),
        webhooks=file["webhooks"].text_map(),
        scripts=tuple(map(read_script, file["scripts"])),
        faults=tuple(map(read_fault, file["faults"])),
    )


def _keyed(field: Field, *, secret: bool = False) -> dict[str, Field]:
    """A mapping, or a list of its keys alone. A secret key must stay out of the place that an error names."""
    if not isinstance(field.value, Mapping):
        return {key: Field(None) for key in field.texts()}
    return {key: Field(each.value, field.path, field.source) if secret else each for key, each in field.items()}


def _catalog_name(field: Field) -> str:
    if problem := name_problem(field.text()):
        field.fail(problem)
    if field.text().lower() == "system":
        field.fail("'system' is the service's own catalog")
    return field.text().lower()


def _credential(field: Field) -> str:
    text = field.text()
    if not text or not all("!" <= character <= "~" for character in text):
        field.fail("must be printable ASCII with no spaces")
    return text

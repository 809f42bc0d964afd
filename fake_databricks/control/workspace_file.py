"""The workspace file: what a workspace holds and does before any client calls it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from fake_databricks import documents
from fake_databricks.catalog.names import name_problem
from fake_databricks.control.clock import MODES
from fake_databricks.control.faults import Fault, read_fault
from fake_databricks.control.scripts import Script, read_script
from fake_databricks.documents import Field

WorkspaceFile = str | os.PathLike[str] | Mapping[str, object] | None


class Settings(NamedTuple):
    region: str
    catalogs: tuple[str, ...]
    users: tuple[str, ...]
    groups: tuple[str, ...]
    service_principals: tuple[str, ...]
    tokens: tuple[str, ...]
    oauth_clients: Mapping[str, str]
    clock: str
    speed: int
    task_limit: int
    scripts: tuple[Script, ...]
    faults: tuple[Fault, ...]


def read_settings(source: WorkspaceFile) -> Settings:
    file = documents.load(Path(source)) if isinstance(source, str | os.PathLike) else Field(source, source="workspace")
    file.allow(*Settings._fields)
    if file["speed"] and file["clock"].text("") != "wall":
        file["speed"].fail("needs 'clock: wall'")
    return Settings(
        region=file["region"].text("eu-central-1"),
        catalogs=tuple(dict.fromkeys(map(_catalog_name, file["catalogs"]))) if file["catalogs"] else ("main",),
        users=file["users"].texts(),
        groups=file["groups"].texts(),
        service_principals=file["service_principals"].texts(),
        tokens=tuple(map(_credential, file["tokens"])),
        oauth_clients={client: _credential(secret) for client, secret in file["oauth_clients"].items()},
        clock=file["clock"].choice(MODES, "polls"),
        speed=file["speed"].integer(1, least=1, most=100_000),
        task_limit=file["task_limit"].integer(2000, least=1),
        scripts=tuple(map(read_script, file["scripts"])),
        faults=tuple(map(read_fault, file["faults"])),
    )


def _catalog_name(field: Field) -> str:
    if problem := name_problem(field.text()):
        field.fail(problem)
    return field.text().lower()


def _credential(field: Field) -> str:
    text = field.text()
    if not text or not all("!" <= character <= "~" for character in text):
        field.fail("must be printable ASCII with no spaces")
    return text

"""This module walks folders in the workspace, in volumes and in DBFS. It reads names, and never a file's content."""

from collections import deque
from collections.abc import Iterator
from pathlib import PurePosixPath

from fake_databricks.capture.survey import Survey, with_progress
from fake_databricks.core.json_objects import Json

_HOMES = "/Users"
DBFS = "dbfs:"


def read_folders(survey: Survey) -> None:
    for _ in with_progress("folders", _walk_all(survey)):
        pass


def _walk_all(survey: Survey) -> Iterator[str]:
    """Gives each folder once it has been read. A folder that lies in another of those named is read only once."""
    tops = sorted(set(map(_place_of, survey.bounds.folders)))
    for service, top in tops:
        if any(service == other_service and other in top.parents for other_service, other in tops):
            continue
        if service == "workspace":
            _take_lineage(survey, top)
        yield from _walk(survey, service, str(top))


def _place_of(folder: str) -> tuple[str, PurePosixPath]:
    """Gives the service that holds a folder, and its path there."""
    path = PurePosixPath(folder.removeprefix(DBFS))
    if path.is_relative_to("/Volumes"):
        return "files", path
    if folder.startswith(DBFS):
        return "dbfs", path
    if path.is_relative_to("/Workspace"):
        return "workspace", "/" / path.relative_to("/Workspace")
    return "workspace", path


def _take_lineage(survey: Survey, top: PurePosixPath) -> None:
    """Takes a folder and those above it, whose ACLs count inside it."""
    taken = {entry["path"] for entry in survey.existing["workspace"]}
    for path in map(str, (*reversed(top.parents), top)):
        if path not in taken:
            with survey.trying("workspace", path):
                survey.take("workspace", [survey.reader.get("workspace.get_status", path=path)], path)


def _walk(survey: Survey, service: str, top: str) -> Iterator[str]:
    """Goes level by level and leaves the homes for last, so that the limit cuts off what a module least often names."""
    waiting = deque([top])
    last: list[str] = []
    while waiting or last:
        folder = waiting.popleft() if waiting else last.pop()
        if len(survey.existing[service]) >= survey.bounds.limit:
            survey.cut_off(service, folder)
            continue
        for child in survey.take(service, _children(survey, service, folder), folder):
            if child["path"] == _HOMES:
                last.append(_HOMES)
            elif child.get("object_type") in ("DIRECTORY", "REPO") or child.get("is_directory") or child.get("is_dir"):
                waiting.append(child["path"])
        yield folder


def _children(survey: Survey, service: str, folder: str) -> Iterator[Json]:
    if service == "files":
        return survey.reader.listing("files.list_directory_contents", directory_path=folder)
    # The listing of a file has the file itself.
    listing = survey.reader.listing(f"{service}.list", path=folder)
    return (child for child in listing if service == "dbfs" or child.get("path") != folder)

"""This module reads the files of a dbt project that are uploaded to the workspace."""

from collections.abc import Collection, Iterator
from pathlib import Path

from fake_databricks.core.documents import Field
from fake_databricks.core.limits import MAX_IMPORT_BYTES

PROJECT_FILE = "dbt_project.yml"
MAX_FILES = 5000
_MAX_FILE_MIB = MAX_IMPORT_BYTES // 2**20
_GENERATED_FOLDERS = ("target", "dbt_packages", "logs")
_CREDENTIAL_FILES = ("profiles.yml", "profiles.yaml")


def read_project(repository: Field, contract_folder: Path) -> dict[str, bytes]:
    """Returns the files of the project that a build's `repository` names, by their path in the project."""
    root = contract_folder / repository.text().replace("\\", "/")
    try:
        return _read_files(root, repository)
    except OSError as error:
        repository.fail(f"{error.filename}: {error.strerror}")


def _read_files(root: Path, repository: Field) -> dict[str, bytes]:
    project_file = root / PROJECT_FILE
    if "\0" in repository.text() or not project_file.is_file() or project_file.is_symlink():
        repository.fail(
            f"{root} holds no {PROJECT_FILE}: it must be a folder on this machine, relative to the contract"
        )
    files: dict[str, bytes] = {}
    for path in _files_to_upload(root, skipped_names=_GENERATED_FOLDERS):
        if len(files) == MAX_FILES:
            repository.fail(f"holds more than {MAX_FILES} files")
        if path.stat().st_size > MAX_IMPORT_BYTES:
            repository.fail(f"{path} is larger than the {_MAX_FILE_MIB} MiB that a workspace file can be")
        files[path.relative_to(root).as_posix()] = path.read_bytes()
    return files


def _files_to_upload(folder: Path, skipped_names: Collection[str] = ()) -> Iterator[Path]:
    """`skipped_names` holds for this folder alone: dbt writes `logs/` at the top, and `models/logs/` is the user's."""
    for path in sorted(folder.iterdir()):
        if _may_hold_secrets(path) or path.name.lower() in skipped_names:
            continue
        if path.is_dir():
            yield from _files_to_upload(path)
        elif path.is_file():
            yield path


def _may_hold_secrets(path: Path) -> bool:
    """A hidden file such as `.env` often does, and a link may lead to any file on the machine."""
    return path.name.startswith(".") or path.is_symlink() or path.name.lower() in _CREDENTIAL_FILES

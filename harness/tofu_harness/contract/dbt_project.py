"""The files of a dbt project that go to the workspace."""

from collections.abc import Iterator
from pathlib import Path

from fake_databricks.core.documents import Field
from fake_databricks.core.limits import MAX_IMPORT_BYTES

PROJECT_FILE = "dbt_project.yml"
MAX_FILES = 5000
_GENERATED = ("target", "dbt_packages", "logs")
_CREDENTIALS = ("profiles.yml", "profiles.yaml")


def read_project(repository: Field, base: Path) -> dict[str, bytes]:
    try:
        return _read_files(base / repository.text().replace("\\", "/"), repository)
    except OSError as error:
        repository.fail(f"{error.filename}: {error.strerror}")


def _read_files(root: Path, repository: Field) -> dict[str, bytes]:
    if "\0" in repository.text() or not (root / PROJECT_FILE).is_file() or (root / PROJECT_FILE).is_symlink():
        repository.fail(
            f"{root} holds no {PROJECT_FILE}: it must be a folder on this machine, relative to the contract"
        )
    files: dict[str, bytes] = {}
    for path in _walk(root, _GENERATED):
        if len(files) == MAX_FILES:
            repository.fail(f"holds more than {MAX_FILES} files")
        if path.stat().st_size > MAX_IMPORT_BYTES:
            repository.fail(f"{path} is larger than the {MAX_IMPORT_BYTES // 2**20} MiB that a workspace file can be")
        files[path.relative_to(root).as_posix()] = path.read_bytes()
    return files


def _walk(folder: Path, left_out: tuple[str, ...] = ()) -> Iterator[Path]:
    """A hidden file may hold secrets, and a link may lead to any."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.is_symlink() or path.name.lower() in (*left_out, *_CREDENTIALS):
            continue
        if path.is_dir():
            yield from _walk(path)
        elif path.is_file():
            yield path

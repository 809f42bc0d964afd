"""This module writes a file for the user: all of it, or none of it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from fake_databricks.core.errors import SetupError


def create_whole(path: Path, text: str) -> bool:
    """Returns False, and changes nothing, if the file is there already."""
    if path.exists() or path.is_symlink():
        return False
    with _draft_of(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")
    return True


def write_whole(target: str, make_text: Callable[[], str]) -> None:
    """`-` is standard output. A place that cannot be written fails before the text is made, which may take minutes."""
    path = Path(target)
    if target == "-" or (path.exists() and not path.is_file()):  # A pipe or a device cannot be replaced.
        with click.open_file(target, "w", encoding="utf-8") as stream:
            stream.write(make_text())
        return
    with _draft_of(path) as draft:
        draft.write_text(make_text(), encoding="utf-8")


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """The draft takes the file's place unless the block raises. A link is followed, and the file's mode is kept."""
    path = target.resolve()
    try:
        folder = TemporaryDirectory(prefix=".draft-", dir=path.parent)
    except OSError as error:
        raise SetupError(f"cannot write {target}: {error.strerror}") from None
    with folder:
        draft = Path(folder.name, path.name)
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)

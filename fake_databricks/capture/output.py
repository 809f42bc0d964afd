"""This module writes a command's output file whole, or not at all."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from fake_databricks.core.errors import SetupError


def write_whole(target: str, make_text: Callable[[], str]) -> None:
    """`-` is standard output. A place that cannot be written fails before the text is made, which may take minutes."""
    path = Path(target)
    if target == "-" or (path.exists() and not path.is_file()):  # A pipe or a device cannot be replaced.
        with click.open_file(target, "w", encoding="utf-8") as stream:
            stream.write(make_text())
        return
    path = path.resolve()
    try:
        folder = TemporaryDirectory(prefix=".capture-", dir=path.parent)
    except OSError as error:
        raise SetupError(f"cannot write {target}: {error.strerror}") from None
    with folder:
        draft = Path(folder.name, path.name)
        draft.write_text(make_text(), encoding="utf-8")
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)

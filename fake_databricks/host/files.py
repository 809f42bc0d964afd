"""This module writes a file for the user."""

from pathlib import Path
from tempfile import TemporaryDirectory


def create_whole(path: Path, text: str) -> bool:
    """Writes all of a new file, or none of it. Returns False, and changes nothing, if the file is there already."""
    if path.exists() or path.is_symlink():
        return False
    with TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_text(text, encoding="utf-8", errors="replace")
        draft.rename(path)
    return True

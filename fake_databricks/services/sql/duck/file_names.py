"""This module names the files that DuckDB keeps for one database."""

from pathlib import Path

SUFFIX = ".duckdb"
_LOG_SUFFIX = ".wal"
_SIDE_SUFFIXES = (_LOG_SUFFIX, ".wal.checkpoint", ".wal.recovery")
ALL_SUFFIXES = (SUFFIX, *(SUFFIX + side for side in _SIDE_SUFFIXES))


def log_of(database: Path) -> Path:
    return Path(f"{database}{_LOG_SUFFIX}")


def files_of(database: Path) -> list[Path]:
    """Lists the side files and then the database's own, which is the order in which to remove them."""
    return [*(Path(f"{database}{side}") for side in _SIDE_SUFFIXES), database]

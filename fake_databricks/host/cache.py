"""The user's cache of tools and certificates. An entry appears whole or not at all, and is never changed."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    return Path(os.environ.get("FAKE_DATABRICKS_CACHE") or user_cache_path("fake-databricks")).absolute()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def cached(name: str, what: str | None, fill: Callable[[Path], None]) -> Path:
    """The entry's folder, which `fill` makes on first use while other processes wait."""
    entry = cache_dir() / name
    if not entry.is_dir():
        from filelock import FileLock  # It is slow to load, and a full cache never needs it.

        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{entry}.lock"):
            if not entry.is_dir():
                if what:
                    print(f"Installing {what} into {entry} ...", file=sys.stderr, flush=True)
                with tempfile.TemporaryDirectory(dir=cache_dir(), prefix="partial-") as scratch:
                    fill(Path(scratch, "entry"))
                    Path(scratch, "entry").rename(entry)
    return entry

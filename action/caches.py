"""This step of the GitHub Action prints the folders that it caches, and their keys, as outputs.

GitHub never changes what it has saved under a key. So a key must change whenever its folder's content should.
"""

import hashlib
import os
import platform
import sys
from collections.abc import Iterator
from pathlib import Path

PROJECT = Path(__file__).parents[1]
SOURCES = ("action.yml", "pyproject.toml", "requirements/dev.txt", "fake_databricks/**/*", "harness/**/*")
# The other entries of our cache are quick to make, and are no reason to upload it again.
DOWNLOADS = ("conda/*", "providers/*", "dbt/*")
DIGEST_LENGTH = 16


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:DIGEST_LENGTH]


def sources() -> Iterator[tuple[str, bytes]]:
    """Yields all that is installed. Its content counts, since a name such as `main` moves."""
    for pattern in SOURCES:
        for path in sorted(PROJECT.glob(pattern)):
            if path.is_file() and "__pycache__" not in path.parts:
                yield str(path.relative_to(PROJECT)), path.read_bytes()


def downloads_in(tools: Path) -> list[str]:
    return sorted(str(entry.relative_to(tools)) for kind in DOWNLOADS for entry in tools.glob(kind) if entry.is_dir())


def main() -> None:
    home = Path(os.environ["RUNNER_TEMP"], "fake-databricks")
    # A virtual environment holds its own path and its Python's, and wheels that fit this system.
    machine = (str(home), sys.executable, sys.version, sys.platform, platform.machine(), platform.libc_ver())
    version = digest(machine, *sources())
    downloads = downloads_in(home / "tools")
    outputs = {
        "environment": home / "environment",
        "environment-key": f"fake-databricks-environment-{version}",
        "tools": home / "tools",
        "tools-key-prefix": f"fake-databricks-tools-{version}-",
        "tools-key": f"fake-databricks-tools-{version}-{digest(*downloads)}",
        "has-tools": "true" if downloads else "false",
    }
    for name, value in outputs.items():
        print(f"{name}={value}")


if __name__ == "__main__":
    main()

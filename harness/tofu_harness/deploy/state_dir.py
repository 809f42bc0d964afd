"""Where a deployment's state is kept, and whose it is."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from fake_databricks.core import documents
from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import digest

FORMAT = 1
_LOCK_LOOK_SECONDS = 0.25


class Owner(NamedTuple):
    workspace: str
    provider: str
    product: str
    """A contract's id; empty for a module, whose versions may lie in different folders."""
    environment: str


def default_folder(name: str, environment: str, workspace: str) -> Path:
    def folder_name(text: str) -> str:
        return re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("_")[-60:] + "-" + digest(text)[:6]

    return user_state_path("tofu-harness").joinpath(*map(folder_name, (name, environment or "default", workspace)))


class StateDir:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state_file = folder / "terraform.tfstate"
        self._owner_file = folder / "deployment.json"

    @contextmanager
    def locked(self, while_waiting: Callable[[], None]) -> Iterator[None]:
        """Held from plan to apply, so that a second apply plans against what the first has left."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.folder / "lock")
        while not lock.is_locked:
            with suppress(Timeout):
                lock.acquire(_LOCK_LOOK_SECONDS)
            if not lock.is_locked:
                while_waiting()
        try:
            yield
        finally:
            lock.release()

    def check(self, owner: Owner) -> None:
        if not self._owner_file.exists():
            if self.state_file.exists():
                raise SetupError(f"{self.folder} holds a state that tofu-harness did not make: use another --state-dir")
            return
        stored = documents.load(self._owner_file)
        if stored["format"].integer() > FORMAT:
            stored["format"].fail("was written by a later tofu-harness: upgrade it")
        for name, ours in owner._asdict().items():
            if (theirs := stored[name].text()) != ours:
                raise SetupError(
                    f"the state in {self.folder} was made for another {name} ('{theirs}', and this is '{ours}'): "
                    "use another --state-dir"
                )

    def claim(self, owner: Owner) -> None:
        draft = self._owner_file.with_suffix(".new")
        draft.write_text(json.dumps({"format": FORMAT, **owner._asdict()}, indent=2) + "\n")
        draft.replace(self._owner_file)

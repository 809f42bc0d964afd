"""This module keeps a deployment's state in a folder, and records which deployment the state belongs to."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict

from platformdirs import user_state_path

from fake_databricks.core import documents
from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import digest
from tofu_harness.provider.choice import ProviderKind

FORMAT = 1
_LOCK_POLL_SECONDS = 0.25
_MAX_READABLE_LENGTH = 60
_DIGEST_LENGTH = 6


class StateOwner(TypedDict):
    """A state owner is the deployment that a state belongs to. No other deployment may use that state."""

    workspace: str
    """The workspace's URL."""
    provider: ProviderKind
    product: str
    """A contract's id. It is empty for a module, whose versions may lie in different folders."""
    environment: str
    """The value of `--env`, or empty."""


class _OwnerFile(StateOwner):
    """These are the keys of `deployment.json`."""

    format: int


def default_folder(name: str, environment: str, workspace: str) -> Path:
    """Returns the folder for a deployment that was given no `--state-dir`."""
    root = user_state_path("tofu-harness")
    return root / _folder_name(name) / _folder_name(environment or "default") / _folder_name(workspace)


def _folder_name(text: str) -> str:
    """The name starts with the readable end of the text. The digest keeps texts apart that end alike."""
    readable = re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("_")[-_MAX_READABLE_LENGTH:]
    return f"{readable}-{digest(text)[:_DIGEST_LENGTH]}"


class StateDir:
    """A state directory holds tofu's state, a lock, and `deployment.json`, which names the state's owner."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state_file = folder / "terraform.tfstate"
        self._owner_file = folder / "deployment.json"

    @contextmanager
    def locked(self, while_waiting: Callable[[], None]) -> Iterator[None]:
        """Holds the lock from the plan to the apply, so that a second apply plans against what the first has left.

        `while_waiting` is called a few times a second for as long as another command holds the lock.
        """
        from filelock import FileLock, Timeout  # It is slow to load, and `check` never needs it.

        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.folder / "lock")
        while not lock.is_locked:
            try:
                lock.acquire(timeout=_LOCK_POLL_SECONDS)
            except Timeout:
                while_waiting()
        try:
            yield
        finally:
            lock.release()

    def check_owner(self, owner: StateOwner, *, may_outgrow_builtin: bool) -> None:
        """Raises `SetupError` if the folder holds the state of another deployment, or one that we did not make.

        With `may_outgrow_builtin`, the official provider may take over a state that the built-in one made.
        """
        if not self._owner_file.exists():
            if self.state_file.exists():
                raise SetupError(f"{self.folder} holds a state that tofu-harness did not make: use another --state-dir")
            return
        stored = documents.load(self._owner_file)
        if stored["format"].integer() > FORMAT:
            stored["format"].fail("was written by a later tofu-harness: upgrade it")
        for key, value in owner.items():
            stored_value = stored[key].text()
            if key == "provider" and stored_value == "builtin" and may_outgrow_builtin:
                continue
            if stored_value != value:
                raise SetupError(
                    f"the state in {self.folder} was made for another {key} ('{stored_value}', and this is '{value}'): "
                    "use another --state-dir"
                )

    def write_owner(self, owner: StateOwner) -> None:
        """Writes `deployment.json` in one step, so that a crash cannot leave half of it."""
        content: _OwnerFile = {"format": FORMAT, **owner}
        draft = self._owner_file.with_suffix(".new")
        draft.write_text(json.dumps(content, indent=2) + "\n")
        draft.replace(self._owner_file)

"""This module replaces a store of format 1 with one of today's format.

The new store is built in a folder of its own. One rename then puts it in place, so a kill at any moment leaves either
the whole old store or the whole new one.
"""

import logging
import os
import shutil
from contextlib import closing
from pathlib import Path

from fake_databricks.core.errors import NotStored, SetupError
from fake_databricks.persistence.folder import FILE_NAME, KEPT_FILE_NAME, OWNER_ONLY, StoreFolder
from fake_databricks.persistence.format_1.log import Log
from fake_databricks.persistence.format_1.offline import OfflineWorkspace
from fake_databricks.persistence.format_1.replay import Loss, Replay
from fake_databricks.persistence.record_file import FORMAT
from fake_databricks.persistence.store import Store

logger = logging.getLogger(__name__)


def migrate(folder: StoreFolder, log: Log, *, accept_loss: bool) -> list[str]:
    """Migrates the store, and returns the lines that tell the user so."""
    if (row_files := folder.row_files()) and not (folder.path / KEPT_FILE_NAME).exists():
        raise folder.refusal(f"cannot be migrated to format {FORMAT}: move {row_files[0].name}, whose name it needs")
    logger.info("migrating the store's %d changes", len(log.changes))
    build_path = folder.migration_path
    folder.remove_migration()
    try:
        losses = _build(build_path, log)
        if losses and not accept_loss:
            raise _refusal_for(folder, losses)
        _put_in_place(build_path, folder)
    except (NotStored, OSError) as error:
        reason = error.reason if isinstance(error, NotStored) else error.strerror
        raise folder.refusal(f"cannot be migrated to format {FORMAT}: {reason}") from None
    finally:
        folder.remove_migration()
    return [
        f"Migrated the state in {folder.path} from format 1 to {FORMAT}. The old file is kept as {KEPT_FILE_NAME}.",
        *(f"Left out {loss}" for loss in losses),
    ]


def _build(build_path: Path, log: Log) -> list[Loss]:
    finished_work_ids = {entry["run_id"] for entry in log.changes if entry["kind"] == "work"}
    with closing(StoreFolder(build_path)) as folder, closing(Store(folder)) as store:
        state = store.workspace_state(log.header)
        state.is_migrating = True
        workspace = OfflineWorkspace(log.header.settings, state=state, finished_work_ids=finished_work_ids)
        with workspace.lock:
            try:
                return Replay(workspace).run(log.changes)
            finally:
                workspace.stop_work()  # Ctrl-C may come in the middle of a statement.


def _refusal_for(folder: StoreFolder, losses: list[Loss]) -> SetupError:
    lines = [
        f"the state in {folder.path} has format 1, and these of its changes cannot be replayed:",
        *(f"  {loss}" for loss in losses),
        "It was left as it is. Add --accept-loss to migrate all the rest; the old file is kept.",
    ]
    return SetupError("\n".join(lines))


def _put_in_place(build_path: Path, folder: StoreFolder) -> None:
    kept_copy = build_path / KEPT_FILE_NAME
    kept_copy.touch(OWNER_ONLY)
    shutil.copyfile(folder.database_path, kept_copy)
    _flush(kept_copy)
    kept_copy.replace(folder.path / KEPT_FILE_NAME)  # From now on, any file of rows is taken for a migration's own.
    for path in folder.row_files():
        path.unlink()
    for path in list(build_path.iterdir()):
        _flush(path)
        if path.name != FILE_NAME:
            path.replace(folder.path / path.name)
    # SQLite has rolled back whatever the old journal held, and must not take it for the new file's.
    (folder.path / f"{FILE_NAME}-journal").unlink(missing_ok=True)
    _flush(folder.path)
    (build_path / FILE_NAME).replace(folder.database_path)


def _flush(path: Path) -> None:
    """Waits for the disk, so that not even a power cut leaves a new name on a file with no content."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

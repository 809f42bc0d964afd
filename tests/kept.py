"""This module serves a stored workspace inside the test's own process, and checks that all of it is stored."""

from contextlib import ExitStack
from unittest import mock

import msgspec

from fake_databricks import FakeDatabricks
from fake_databricks.core.errors import NotStored
from fake_databricks.persistence.header import header_for
from fake_databricks.persistence.opening import open_store
from fake_databricks.persistence.record_file import RecordFile
from fake_databricks.persistence.stored_table import decode


class KeptFake:
    """This stands where a test would have a `FakeDatabricks`, and can be restarted from its store on the same port."""

    def __init__(self, path, workspace_file=None, *, execute=False):
        self.path = path
        self._header = header_for(workspace_file, execute=execute)
        self._fake = FakeDatabricks()
        self._open()

    def _open(self):
        self._open_store = ExitStack()
        self._fake.workspace = self._open_store.enter_context(open_store(self.path, self._header)).workspace
        self._fake.start()

    def __getattr__(self, name):
        return getattr(self._fake, name)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        self._fake.stop()
        self._open_store.close()

    def restart(self):
        assert_all_is_stored(self.workspace)
        self.close()
        self._open()


def assert_all_is_stored(workspace):
    """Fails if a record was changed but not written again, or would not come back from the store as it is."""
    with workspace.lock:
        for name, table in [each for state in workspace.state.family() for each in state.tables.items()]:
            rows = sorted(table.committed_rows.values())
            keys = decode([row.key for row in rows], table.key_type)
            assert keys == list(table), f"the keys of {name} are not those that are stored"
            for key, stored in zip(keys, decode([row.record for row in rows], table.record_type), strict=True):
                live = table[key]
                assert stored == live, f"{name} {key} is\n{msgspec.to_builtins(live)}\nbut is stored as\n{stored}"


def no_room_for_records():
    """Inside this block, SQLite's disk is full."""
    return mock.patch.object(RecordFile, "write", side_effect=NotStored("database or disk is full"))

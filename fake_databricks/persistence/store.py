"""This module holds a store of today's format, which keeps records in a folder."""

from contextlib import ExitStack

from fake_databricks.persistence import upgrades
from fake_databricks.persistence.folder import StoreFolder
from fake_databricks.persistence.header import Header
from fake_databricks.persistence.record_file import FORMAT, RecordFile
from fake_databricks.persistence.stored_state import StoredState, Transaction

_STORE_SCOPE = "store"
_WORKSPACE_SCOPE = "workspace"
_HEADER = "header"


class Store:
    """A store holds the records of each of its scopes. Those are its header, the account, and what that owns."""

    def __init__(self, folder: StoreFolder) -> None:
        self._folder = folder
        with ExitStack() as on_refusal:
            database = folder.connect()
            on_refusal.callback(database.close)
            folder.check_structure(database)
            _check_format(folder, folder.format_of(database))
            self._transaction = Transaction(RecordFile(folder, database))
            self._check_sections()
            self._headers = self.state(_STORE_SCOPE).table(_HEADER, str, Header)
            on_refusal.pop_all()

    def state(self, scope: str) -> StoredState:
        """Opens the state of one scope. A commit of any scope stores the changes to all."""
        return StoredState(self._folder, self._transaction, scope)

    @property
    def header(self) -> Header | None:
        """This says what the store was made with. A new store has none."""
        return self._headers.get(_HEADER)

    def workspace_state(self, header: Header) -> StoredState:
        """Opens the state of the workspace. A new store gets its header with the workspace's first commit."""
        self._headers.setdefault(_HEADER, header)
        return self.state(_WORKSPACE_SCOPE)

    def unopened_tables(self) -> set[str]:
        """Names the tables that have records, and that no service has asked for."""
        file = self._transaction.file
        return {section.name for section in file.sections if section.id in file.rows_by_section}

    def close(self) -> None:
        for state in self._transaction.states.values():
            state.close()
        self._transaction.file.close()

    def _check_sections(self) -> None:
        file = self._transaction.file
        for section in file.sections:
            if section.version > upgrades.current_version(section.name):
                raise self._folder.refusal(
                    f"comes from a later release, with a newer form of its {section.name}: upgrade fake-databricks"
                )
            if section.name == _HEADER and section.id not in file.rows_by_section:
                raise self._folder.refusal("is damaged: its header is missing")


def _check_format(folder: StoreFolder, store_format: int) -> None:
    if store_format > FORMAT:
        raise folder.refusal(
            f"comes from a later release: its format {store_format} is newer than this release's {FORMAT}"
        )

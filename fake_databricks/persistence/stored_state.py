"""This module holds state whose every commit is written to a store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from fake_databricks.core.errors import NotStored
from fake_databricks.core.state import Action, Key, Record, State, Table
from fake_databricks.persistence import upgrades
from fake_databricks.persistence.folder import StoreFolder
from fake_databricks.persistence.record_file import Batch, RecordFile, Row, Section
from fake_databricks.persistence.stored_table import StoredTable, encode, parse

_AnyTable = StoredTable[Any, Any]


class Transaction:
    """This gathers the changes to all the scopes of one store, so that one commit stores them together."""

    def __init__(self, file: RecordFile) -> None:
        self.file = file
        self.states: dict[str, StoredState] = {}
        """The state of each scope that is open."""
        self.new_scopes: list[str] = []
        """The scopes that were opened since the last commit. If that is undone, nothing owns them."""
        self.changed_tables: list[_AnyTable] = []
        self.after_commit: list[Action] = []
        self.new_sections: list[Section] = []
        self.outdated_row_ids: list[int] = []
        self.upgraded_rows: list[Row] = []
        """Opening a table or erasing a state writes nothing by itself, so these three go with the next commit."""

    def commit(self) -> None:
        if self.changed_tables or self.outdated_row_ids:
            try:
                self._write()
            except NotStored:
                self.undo()
                raise
        self.new_scopes.clear()
        while self.after_commit:
            action = self.after_commit.pop(0)
            action()

    def _write(self) -> None:
        for state in self.states.values():
            for write in state.commit_hooks:
                write()
        batch = Batch(self.new_sections, list(self.upgraded_rows), list(self.outdated_row_ids))
        new_rows = [table.add_changes_to(batch) for table in self.changed_tables]
        # A read may open a table. Its new section waits for a record, so that the read works on a full disk.
        if batch.rows or batch.deleted_row_ids:
            self.file.write(batch)
            self.new_sections = []
        for table, rows in zip(self.changed_tables, new_rows, strict=True):
            table.mark_committed(rows)
        self.changed_tables = []
        self.outdated_row_ids = []
        self.upgraded_rows = []

    def undo(self) -> None:
        for table in self.changed_tables:
            table.undo()
        self.changed_tables = []
        self.after_commit = []
        while self.new_scopes:
            self.states.pop(self.new_scopes.pop()).close()
        for state in list(self.states.values()):
            for rebuild in state.load_hooks:
                rebuild()


class StoredState(State):
    """This is the state of one scope of a store, such as one workspace."""

    is_stored = True

    def __init__(self, folder: StoreFolder, transaction: Transaction, scope: str, scope_name: str = "") -> None:
        self._folder = folder
        self._transaction = transaction
        self._scope = scope
        self._is_closed = False
        self._close_hooks: list[Action] = []
        self._discard_hooks: list[Action] = []
        self.tables: dict[str, _AnyTable] = {}
        self._sections = {section.name: section for section in transaction.file.sections if section.scope == scope}
        transaction.states[scope] = self
        super().__init__(scope_name)

    def table(self, name: str, key_type: type[Key], record_type: type[Record]) -> Table[Key, Record]:
        assert name not in self.tables, name
        file = self._transaction.file
        section = self._sections.get(name) or self._add_section(name)
        rows = file.rows_by_section.pop(section.id, [])
        if section.version < upgrades.current_version(name):
            rows = self._upgrade(section, rows)
        try:
            table = StoredTable(
                section.id, key_type, record_type, rows, new_row_id=file.new_id, on_change=self._note_change
            )
        except (ValueError, msgspec.ValidationError) as error:
            raise self._folder.refusal(f"is damaged: its {name} cannot be read ({error})") from None
        self.tables[name] = table
        return table

    def has_records(self, name: str) -> bool:
        section = self._sections.get(name)
        return section is not None and section.id in self._transaction.file.rows_by_section

    def scope(self, name: str) -> "StoredState":
        scope = f"{self._scope}.{name}"
        state = StoredState(self._folder, self._transaction, scope, name)
        state.is_migrating = self.is_migrating
        self._transaction.new_scopes.append(scope)
        return state

    def family(self) -> list["StoredState"]:
        """Lists this state and the scopes that hang from it."""
        states = self._transaction.states
        return [self, *(state for scope, state in states.items() if scope.startswith(f"{self._scope}."))]

    def discard(self) -> None:
        for table in self.tables.values():
            table.clear()
        self.after_commit(self._leave_store)

    def _leave_store(self) -> None:
        if self._transaction.states.get(self._scope) is self:
            del self._transaction.states[self._scope]
        self.close()
        for remove in self._discard_hooks:
            remove()

    def file(self, suffix: str) -> Path:
        return self._folder.path / f"{self._scope}{suffix}"

    def commit(self) -> None:
        self._transaction.commit()

    def undo(self) -> None:
        self._transaction.undo()

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        self.commit()
        try:
            yield
        except BaseException:
            self.undo()
            raise
        self.commit()

    def after_commit(self, action: Action) -> None:
        self._transaction.after_commit.append(action)

    def on_close(self, release: Action) -> None:
        self._close_hooks.append(release)

    def on_discard(self, remove: Action) -> None:
        self._discard_hooks.append(remove)

    @contextmanager
    def erasing(self) -> Iterator["StoredState"]:
        self.commit()
        transaction = self._transaction
        states_before = dict(transaction.states)
        for state in self.family():
            for table in state.tables.values():
                transaction.outdated_row_ids += [row.id for row in table.committed_rows.values()]
            del transaction.states[state._scope]
            self.after_commit(state._leave_store)
        successor = StoredState(self._folder, transaction, self._scope)
        successor.is_migrating = self.is_migrating
        try:
            yield successor
            successor.commit()
        except BaseException:
            transaction.outdated_row_ids = []
            transaction.new_scopes = []
            transaction.states = states_before
            transaction.undo()
            raise

    def close(self) -> None:
        """From now on, nothing that is written to these tables is stored."""
        self._is_closed = True
        for release in self._close_hooks:
            release()

    def _note_change(self, table: _AnyTable) -> None:
        # A call that was waiting during a reset still holds the old services.
        if not self._is_closed:
            self._transaction.changed_tables.append(table)

    def _add_section(self, name: str) -> Section:
        file = self._transaction.file
        section = Section(file.new_id(), self._scope, name, upgrades.current_version(name))
        file.sections.append(section)
        self._sections[name] = section
        self._transaction.new_sections.append(section)
        return section

    def _upgrade(self, section: Section, rows: list[Row]) -> list[Row]:
        transaction = self._transaction
        file = transaction.file
        entries = list(zip(parse([row.key for row in rows]), parse([row.record for row in rows]), strict=True))
        new_rows = [
            Row(file.new_id(), section.id, encode(key), encode(record))
            for key, record in upgrades.upgraded(section.name, section.version, entries)
        ]
        new_section = section._replace(version=upgrades.current_version(section.name))
        file.sections[file.sections.index(section)] = new_section
        self._sections[section.name] = new_section
        transaction.new_sections.append(new_section)
        transaction.outdated_row_ids += [row.id for row in rows]
        transaction.upgraded_rows += new_rows
        return new_rows

"""This module holds the tables in which every service keeps its state. A service that does so is stored for free.

A table maps keys to records, and is used like a dict. The one way to write a record is `table[key] = record`. A change
inside a record is not noticed until the record is assigned again, so most records are frozen.

A key is a text, a number, or a tuple of those. A record is plain data: a dataclass, a NamedTuple, a JSON document,
bytes, or a collection of such things. It names other records by their ids, and never holds them.
"""

from collections.abc import Callable, Hashable, Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

Key = TypeVar("Key", bound=Hashable)
Record = TypeVar("Record")
Table = MutableMapping[Key, Record]
"""A table keeps its keys in the order in which they were added, as a dict does."""
Action = Callable[[], object]


class Counter:
    """A counter is a stored number that only goes up."""

    def __init__(self, values: Table[str, int], name: str) -> None:
        self._values = values
        self._name = name

    def take(self) -> int:
        """Gives 0 on the first call, and one more on each further call."""
        value = self._values.get(self._name, 0)
        self._values[self._name] = value + 1
        return value


class State:
    """This is the state of a workspace that lives in memory. Its tables are plain dicts, and a commit does nothing.

    The store has a subclass that writes each commit to disk. The caller of every method holds the workspace's lock.
    """

    is_stored = False

    def __init__(self, scope_name: str = "") -> None:
        self.scope_name = scope_name
        """The name that `scope` was given for this state. The first workspace's is empty."""
        self.is_migrating = False
        """Whether a store of format 1 is being replayed. The judge then applies no newer rule by itself."""
        self.load_hooks: list[Action] = []
        self.commit_hooks: list[Action] = []
        self._dicts: list[dict[Any, Any]] = []
        self._scopes: dict[str, State] = {}
        self.counters = self.table("counters", str, int)
        """The next value of each counter."""
        self._done_once = self.table("done once", str, bool)

    def table(self, name: str, key_type: type[Key], record_type: type[Record]) -> Table[Key, Record]:
        """Opens a table. A service does so once, in its constructor. The name and the types are part of the format."""
        records: dict[Key, Record] = {}
        self._dicts.append(records)
        return records

    def has_records(self, name: str) -> bool:
        """Says whether a store holds records of a table that is not open yet. It must then be opened at the start."""
        return False

    def scope(self, name: str) -> "State":
        """Opens the state of another owner, such as a second workspace. One commit covers this state and that one."""
        self._scopes[name] = State(name)
        return self._scopes[name]

    def discard(self) -> None:
        """Deletes all the records and files of a state that `scope` gave, with the next commit."""
        for kept in (self.load_hooks, self.commit_hooks, self._dicts):
            kept.clear()

    def counter(self, name: str) -> Counter:
        return Counter(self.counters, name)

    def file(self, suffix: str) -> Path | None:
        """Gives the path of a file for what no table can hold, or None if nothing is stored."""
        return None

    def on_load(self, rebuild: Action) -> None:
        """Calls `rebuild` now, and again whenever the tables are put back. It works indexes out from the tables."""
        self.load_hooks.append(rebuild)
        rebuild()

    def once(self, name: str, create: Action) -> None:
        """Calls `create` to make what a new workspace starts with. A workspace that is loaded has that already."""

        def create_unless_done() -> None:
            if name not in self._done_once:
                self._done_once[name] = True
                create()

        self.on_load(create_unless_done)

    def commit(self) -> None:
        """Stores every change since the last commit. If it cannot, it undoes them all and raises `NotStored`.

        Whoever changes a table commits before releasing the workspace's lock, also when only waiting for something.
        After such a wait, look each record up again: it may have been changed, deleted or put back meanwhile.
        """

    def undo(self) -> None:
        """Puts the tables back as they were at the last commit. In memory there is no such copy, and changes stay."""

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Commits the block's changes to this state and its scopes, or undoes them if it raises.

        The block must not commit or release the lock. In memory this copies every table, so it is not for requests.
        """
        for state in self._with_scopes():
            for write in state.commit_hooks:
                write()
        scopes_before = {state: dict(state._scopes) for state in self._with_scopes()}
        copies = {id(records): dict(records) for state in scopes_before for records in state._dicts}
        try:
            yield
        except BaseException:
            for state, scopes in scopes_before.items():
                state._scopes = scopes
                for records in state._dicts:
                    _put_back(records, copies.get(id(records), {}))
            for state in scopes_before:
                for rebuild in list(state.load_hooks):
                    rebuild()
            raise

    def _with_scopes(self) -> Iterator["State"]:
        yield self
        for scope in self._scopes.values():
            yield from scope._with_scopes()

    def before_each_commit(self, write: Action) -> None:
        """Calls `write` whenever there are changes to store. It adds what changes too often to be stored for itself."""
        self.commit_hooks.append(write)

    def after_commit(self, action: Action) -> None:
        """Calls `action` once the present changes are stored, and never if they are undone. In memory that is now.

        This is for an effect that cannot be undone, such as starting a process. The action must change no table.
        """
        action()

    def on_close(self, release: Action) -> None:
        """Calls `release` when the store stops using this state, so that a service can close its `file`."""

    def on_discard(self, remove: Action) -> None:
        """Calls `remove` once a discarded state is closed, so that a service can remove its `file`."""

    @contextmanager
    def erasing(self) -> Iterator["State"]:
        """Gives the empty state that takes the place of this one and of its scopes, and commits it after the block.

        If the block raises or that commit is refused, this state stays as it was.
        """
        yield State()


def _put_back(records: dict[Key, Record], copy: dict[Key, Record]) -> None:
    """Some tables are read without the lock, so a table is emptied only if its order cannot be mended otherwise."""
    for key in records.keys() - copy.keys():
        del records[key]
    records.update(copy)
    if list(records) != list(copy):  # A deleted record has come back at the end.
        records.clear()
        records.update(copy)

"""This module holds a table that notes which of its records were written, and turns those into rows."""

import json
from collections.abc import Callable, ItemsView, Iterator, MutableMapping, Sequence, ValuesView
from typing import Any

import msgspec

from fake_databricks.core.errors import NotStored
from fake_databricks.core.state import Key, Record
from fake_databricks.persistence.record_file import Batch, Row

# msgspec's own JSON cannot hold half a surrogate pair, which a document that is kept as sent may have.
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def encode(json_value: object) -> bytes:
    return _ENCODER.encode(json_value).encode()


def _checked_json(value: object, value_type: Any) -> bytes:
    """Refuses a value that could not be loaded again, since that would lock the user out of the whole store."""
    try:
        json_value = msgspec.to_builtins(value, str_keys=True)
        msgspec.convert(json_value, value_type, str_keys=True)
    except (TypeError, msgspec.ValidationError) as error:
        raise NotStored(f"its {type(value).__name__} has a value that no record can hold ({error})") from None
    return encode(json_value)


def parse(texts: Sequence[bytes]) -> list[Any]:
    """Reads many JSON texts in one call, which is several times quicker than one call for each."""
    values: list[Any] = json.loads(b"[%b]" % b",".join(texts))
    return values


def decode(texts: Sequence[bytes], value_type: Any) -> list[Any]:
    return msgspec.convert(parse(texts), list[value_type], str_keys=True)


class StoredTable(MutableMapping[Key, Record]):
    """A stored table holds its records in memory, beside the rows that were last committed, so that it can undo."""

    def __init__(
        self,
        section_id: int,
        key_type: type[Key],
        record_type: type[Record],
        rows: list[Row],
        *,
        new_row_id: Callable[[], int],
        on_change: Callable[["StoredTable[Key, Record]"], None],
    ) -> None:
        self.key_type = key_type
        self.record_type = record_type
        self.section_id = section_id
        self._new_row_id = new_row_id
        self._on_change = on_change
        keys: list[Key] = decode([row.key for row in rows], key_type)
        records = decode([row.record for row in rows], record_type)
        self._records: dict[Key, Record] = dict(zip(keys, records, strict=True))
        self.committed_rows = dict(zip(keys, rows, strict=True))
        self._changed: dict[Key, int | None] = {}
        """The id of the row for each record that was written since the last commit, or None if it was deleted."""

    def __getitem__(self, key: Key) -> Record:
        return self._records[key]

    def __contains__(self, key: object) -> bool:
        return key in self._records

    def __iter__(self) -> Iterator[Key]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def values(self) -> ValuesView[Record]:
        return self._records.values()

    def items(self) -> ItemsView[Key, Record]:
        return self._records.items()

    def __setitem__(self, key: Key, record: Record) -> None:
        if key not in self._records:
            self._note_change(key, self._new_row_id())
        elif key not in self._changed:
            self._note_change(key, self.committed_rows[key].id)
        self._records[key] = record

    def __delitem__(self, key: Key) -> None:
        del self._records[key]
        self._note_change(key, None)

    def _note_change(self, key: Key, row_id: int | None) -> None:
        if not self._changed:
            self._on_change(self)
        self._changed[key] = row_id

    def add_changes_to(self, batch: Batch) -> dict[Key, Row | None]:
        """Adds what has changed to a batch. Once that is written, give the result to `mark_committed`."""
        new_rows: dict[Key, Row | None] = {}
        for key, row_id in self._changed.items():
            old_row = self.committed_rows.get(key)
            if old_row and old_row.id != row_id:
                batch.deleted_row_ids.append(old_row.id)
                new_rows[key] = None
            if row_id is not None:
                encoded_key = old_row.key if old_row else _checked_json(key, self.key_type)
                row = Row(row_id, self.section_id, encoded_key, _checked_json(self._records[key], self.record_type))
                if row != old_row:
                    batch.rows.append(row)
                    new_rows[key] = row
        return new_rows

    def mark_committed(self, new_rows: dict[Key, Row | None]) -> None:
        for key, row in new_rows.items():
            if row:
                self.committed_rows[key] = row
            else:
                del self.committed_rows[key]
        self._changed = {}

    def undo(self) -> None:
        """Puts back the records that were written or deleted, each in its old place."""
        records = {}
        for key, row in sorted(self.committed_rows.items(), key=lambda item: item[1].id):
            if key in self._changed:
                [records[key]] = decode([row.record], self.record_type)
            else:
                records[key] = self._records[key]
        self._records = records
        self._changed = {}

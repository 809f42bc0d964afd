"""This module reads the start of a file, and the first rows of a table. Both are masked before they are cut."""

import codecs
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fake_databricks.api.pages.secrecy import masked_document, masked_text
from fake_databricks.api.pages.visit import Cleared, Visit
from fake_databricks.core.errors import ApiError
from fake_databricks.core.masking import MASK
from fake_databricks.hosted_metastore import HostedMetastore
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.duck import cells

_CHARACTERS_OF_A_FILE = 50_000
_ROWS_OF_A_TABLE = 20
_CHARACTERS_OF_A_CELL = 200
_BYTES_TO_MASK = 250_000
"""This is more than is shown, so that a secret that the cut goes through is seen whole."""

FileReader = Callable[[int], bytes]
"""This gives a file's first bytes, up to the number that it is given."""


class Opening(NamedTuple):
    """An opening is the start of a text, or all of it."""

    text: Cleared
    is_cut: bool


class RowSample(NamedTuple):
    """A sample has the first rows of a table, in which None is a null."""

    rows: list[list[Opening | None]]
    total: int
    problem: str = ""
    """Why the rows cannot be read."""


def file_opening(visit: Visit, read: FileReader) -> Opening | None:
    """Gives None for a file that is not text."""
    content = read(_BYTES_TO_MASK)
    is_whole = len(content) < _BYTES_TO_MASK
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(content, final=is_whole)
    except UnicodeDecodeError:
        return None
    if "\0" in text:
        return None
    opening = _opening(masked_text(visit, text), _CHARACTERS_OF_A_FILE)
    return opening if is_whole else opening._replace(is_cut=True)


def row_sample(visit: Visit, hosted: HostedMetastore, table: Securable) -> RowSample:
    """This runs no statement, so it leaves nothing in the history of queries, and takes no id and no seed."""
    try:
        rows, total = hosted.storage.first_rows(table, _ROWS_OF_A_TABLE)
    except ApiError as error:
        return RowSample([], 0, str(error))
    return RowSample([_shown_row(visit, table.columns, row) for row in rows], total)


def _shown_row(visit: Visit, columns: Sequence[Column], row: Sequence[object]) -> list[Opening | None]:
    """A row is masked as a document, since a column's name, or a cell such as `key`, can show what is a secret."""
    document = {
        column.name: MASK if column.mask else cells.cell(value, column.type)
        for column, value in zip(columns, row, strict=True)
    }
    masked = masked_document(visit, document)
    texts = [masked.get(column.name, MASK) for column in columns]  # Masking may have changed a column's name too.
    return [None if text is None else _opening(text, _CHARACTERS_OF_A_CELL) for text in texts]


def _opening(masked: str, length: int) -> Opening:
    return Opening(Cleared(masked[:length]), is_cut=len(masked) > length)

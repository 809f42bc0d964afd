"""This module turns a notebook's source into the document that archives and exported runs hold, and back."""

from fake_databricks.core.json_objects import Json
from fake_databricks.services.files.notebooks import COMMENT_MARKS, NotebookLanguage, with_header


def notebook_document(name: str, language: NotebookLanguage, source: bytes) -> Json:
    mark = COMMENT_MARKS[language]
    _, _, body = with_header(source, language).decode(errors="replace").partition("\n")
    cells = [cell.strip("\n") for cell in body.split(_separator(mark))] if body else []
    commands = [
        {"version": "CommandV1", "position": float(number), "command": _without_magic_marks(cell, mark)}
        for number, cell in enumerate(cells, start=1)
    ]
    return {"version": "NotebookV1", "name": name, "language": language.lower(), "commands": commands}


def source_of(cells: list[str], language: NotebookLanguage) -> bytes:
    mark = COMMENT_MARKS[language]
    text = f"\n\n{_separator(mark)}\n\n".join(_with_magic_marks(cell, mark) for cell in cells)
    return text.encode(errors="replace")


def _separator(mark: str) -> str:
    return f"{mark} COMMAND ----------"


def _with_magic_marks(cell: str, mark: str) -> str:
    """A cell such as `%sql ...` is in another language, so the source has it as a comment."""
    if not cell.startswith("%"):
        return cell
    return "\n".join(f"{mark} MAGIC {line}" for line in cell.split("\n"))


def _without_magic_marks(cell: str, mark: str) -> str:
    magic = f"{mark} MAGIC"
    lines = cell.split("\n")
    return "\n".join(line.removeprefix(magic).removeprefix(" ") if line.startswith(magic) else line for line in lines)

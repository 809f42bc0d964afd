"""This module knows the formats of the Workspace API: whether an import is a notebook, and in which language."""

import json
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from fake_databricks.core.errors import InvalidParameter, NotServed

NotebookLanguage = Literal["PYTHON", "R", "SQL", "SCALA"]
StoredFormat = Literal["RAW", "SOURCE", "JUPYTER"]
"""`RAW` is a plain file, and the other two are notebooks."""

COMMENT_MARKS: dict[NotebookLanguage, str] = {"PYTHON": "#", "R": "#", "SQL": "--", "SCALA": "//"}
LANGUAGE_BY_EXTENSION: dict[str, NotebookLanguage] = {".py": "PYTHON", ".r": "R", ".sql": "SQL", ".scala": "SCALA"}


class ImportedAs(NamedTuple):
    """This says where and as what an import is stored."""

    path: str
    format: StoredFormat
    language: NotebookLanguage | None
    """A plain file has None."""


def classify_import(path: str, content: bytes, requested_format: str, language: str | None) -> ImportedAs:
    """Checks an import's `format` and `language` as the client sent them."""
    match requested_format:
        case "AUTO":
            return _detect(path, content)
        case "RAW":
            return ImportedAs(path, "RAW", None)
        case "SOURCE":
            return ImportedAs(path, "SOURCE", read_language(language))
        case "JUPYTER":
            return _as_jupyter(path, content)
        case "HTML" | "R_MARKDOWN":
            raise NotServed(f"imports in the {requested_format} format")
    raise InvalidParameter(f"Unknown format {requested_format}.")


def with_header(source: bytes, language: NotebookLanguage) -> bytes:
    """Gives a notebook's source as an export has it: after a comment that marks it as a notebook."""
    header = _header(language)
    return source if source.startswith(header) else header + b"\n" + source


def _header(language: NotebookLanguage) -> bytes:
    return f"{COMMENT_MARKS[language]} Databricks notebook source".encode()


def _detect(path: str, content: bytes) -> ImportedAs:
    """A notebook that AUTO recognises loses its extension."""
    extension = PurePosixPath(path).suffix
    if extension.lower() == ".ipynb":
        return _as_jupyter(path.removesuffix(extension), content)
    language = LANGUAGE_BY_EXTENSION.get(extension.lower())
    if language and content.startswith(_header(language)):
        return ImportedAs(path.removesuffix(extension), "SOURCE", language)
    return ImportedAs(path, "RAW", None)


def _as_jupyter(path: str, content: bytes) -> ImportedAs:
    try:
        json.loads(content)
    except (ValueError, RecursionError):
        raise InvalidParameter("The content is not a Jupyter notebook.") from None
    return ImportedAs(path, "JUPYTER", "PYTHON")


def read_language(text: str | None) -> NotebookLanguage:
    for language in COMMENT_MARKS:
        if language == text:
            return language
    raise InvalidParameter(f"A SOURCE import needs a language: one of {', '.join(COMMENT_MARKS)}.")

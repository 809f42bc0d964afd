"""This module says what the harness can ask of a configuration file, whether it is native HCL or JSON."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tofu_harness.module.expressions import Body, Expression

AttributeValue = str | dict[str, Any]


class Written(NamedTuple):
    """This is a block, an attribute or an entry of an object, as it stands in the user's own file."""

    name: str
    line: int
    last_line: int
    literal: str | None
    """Its value as text, if that is written out and not computed."""
    parts: list["Written"]


class Block(ABC):
    """A block is a whole file or one block in it. An edit to any block shows in the content of its file."""

    labels: tuple[str, ...]

    @abstractmethod
    def blocks(self, kind: str, labels: int = 0) -> list["Block"]:
        """Returns the nested blocks of one kind. JSON does not show how many labels a kind has, so the caller says."""

    @abstractmethod
    def names(self) -> list[str]:
        """Returns the names of its attributes, and the kinds of its blocks."""

    @abstractmethod
    def value(self, name: str) -> AttributeValue | None:
        """Returns an attribute as text, or as an object of texts. Any other expression is given as `${...}`."""

    @abstractmethod
    def text(self) -> str:
        """Returns all that the block says, for a search."""

    @abstractmethod
    def written(self) -> Written | None:
        """Returns where the block and its parts stood before any edit, if that can be told."""

    def line_as_written(self, line: int) -> int | None:
        """Turns a line of a whole file, as edited, into the user's own."""
        return line

    def templates_on(self, line: int) -> list[Expression]:
        """Returns what a whole JSON file computes on a line. In any other, each argument of `body` has its line."""
        return []

    @abstractmethod
    def body(self) -> Body:
        """Returns all that the block says. Ask for it before any edit."""

    @abstractmethod
    def nested_blocks_to_arguments(self) -> None:
        """Lets a provider that knows no nested blocks take this resource. See `nested_blocks`."""

    @abstractmethod
    def let_filters_pass(self, is_invented: Callable[[Expression], bool]) -> None:
        """Makes each `for ... if` over an invented collection keep every element. JSON is left as it is."""

    @abstractmethod
    def remove(self, name: str, key: str | None = None) -> None:
        """Takes out an attribute or all blocks of a kind. With `key`, takes out one entry of an object attribute."""

    @abstractmethod
    def rename_and_tag(self, name: str, prefix: str, tag: str) -> None:
        """Turns the attribute `name = value` into `prefixname = ["tag", value]`."""

    @abstractmethod
    def erase(self) -> None:
        """Takes this block out of its file."""

    @abstractmethod
    def add_local_backend(self, state_path: Path) -> None:
        """Adds a `local` backend at the end of the file."""

    @abstractmethod
    def file_content(self) -> bytes:
        """Returns the whole file, as edited so far."""

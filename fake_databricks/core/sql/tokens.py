"""A cursor over a statement's tokens, for the DDL that sqlglot cannot parse or would lose clauses of."""

import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeVar

from fake_databricks.core.sql.errors import SqlError

Item = TypeVar("Item")

_TOKEN = re.compile(
    r"""(?:\s++|--[^\n]*+|/\*.*?\*/)*+
    (?: (?P<word>\w++)
      | `(?P<quoted>(?:[^`]++|``)*+)`
      | (?P<string>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
      | (?P<end>(?:;\s*+)*+\Z)
      | (?P<symbol>.) )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


class Tokens:
    def __init__(self, statement: str) -> None:
        self.statement = statement
        self.next = self._read(0)

    def _read(self, position: int) -> Token:
        found = _TOKEN.match(self.statement, position)
        assert found and found.lastgroup  # The pattern's last two choices match anything.
        return Token(found.lastgroup, found[found.lastgroup], found.start(found.lastgroup), found.end())

    def take(self) -> Token:
        taken, self.next = self.next, self._read(self.next.end)
        return taken

    def fail(self) -> NoReturn:
        near = "end of input" if self.next.kind == "end" else f"'{self.next.text[:100]}'"
        raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near {near}.")

    def accept(self, phrase: str) -> bool:
        """Moves past these keywords or symbols, if they all come next."""
        start = self.next
        for word in phrase.split():
            if self.next.kind not in ("word", "symbol") or self.take().text.upper() != word:
                self.next = start
                return False
        return True

    def accept_any(self, *phrases: str) -> str | None:
        return next((phrase for phrase in phrases if self.accept(phrase)), None)

    def expect(self, *phrases: str) -> str:
        return self.accept_any(*phrases) or self.fail()

    def finish(self) -> None:
        if self.accept(";") or self.next.kind != "end":
            while self.accept(";"):
                pass
            if self.next.kind != "end":
                self.fail()

    def identifier(self) -> str:
        if self.next.kind not in ("word", "quoted") or not self.next.text:
            self.fail()
        return self.take().text.replace("``", "`")

    def name(self) -> list[str]:
        return self.separated(self.identifier, ".")

    def integer(self) -> int:
        if self.next.kind != "word" or not re.fullmatch("[0-9]{1,18}", self.next.text):
            self.fail()
        return int(self.take().text)

    def string(self) -> str:
        """Literals that stand side by side are one string."""
        if self.next.kind != "string":
            self.fail()
        parts = []
        while self.next.kind == "string":
            parts.append(re.sub(r"(?s)\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)", _unescape, self.take().text[1:-1]))
        return "".join(parts)

    def separated(self, read: Callable[[], Item], separator: str = ",") -> list[Item]:
        items = [read()]
        while self.accept(separator):
            items.append(read())
        return items

    def parenthesised(self, read: Callable[[], Item]) -> list[Item]:
        self.expect("(")
        items = self.separated(read)
        self.expect(")")
        return items

    def enclosed(self) -> str:
        """The text between a pair of parentheses."""
        start, depth = self.next.end, 1
        self.expect("(")
        while True:
            if self.next.kind == "end":
                self.fail()
            token = self.take()
            depth += {"(": 1, ")": -1}.get(token.text, 0) if token.kind == "symbol" else 0
            if not depth:
                return self.statement[start : token.start].strip()

    def at(self, symbol: str) -> bool:
        return self.next.kind == "symbol" and self.next.text == symbol

    def rest(self) -> str:
        """The remaining text, without a final semicolon."""
        start = self.next.start - (self.next.kind == "quoted")
        self.next = self._read(len(self.statement))
        return self.statement[start:].rstrip("; \t\r\n")


def split_statements(script: str) -> list[str]:
    tokens, statements, start = Tokens(script), [], 0
    while True:
        token = tokens.take()
        if token.kind == "end" or (token.kind, token.text) == ("symbol", ";"):
            statements.append(script[start : token.start])
            start = token.end
        if token.kind == "end":
            return [statement for statement in statements if Tokens(statement).next.kind != "end"]


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[1])

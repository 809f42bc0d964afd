"""This module reads a statement token by token, for the DDL that sqlglot cannot parse or would lose clauses of."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple, NoReturn, TypeVar, cast

from fake_databricks.core.sql.errors import SqlError

Item = TypeVar("Item")
Phrase = TypeVar("Phrase", bound=str)
TokenKind = Literal["word", "quoted", "string", "end", "symbol"]

# The pattern skips spaces and comments, and then matches one token in the group that is named after its kind.
_TOKEN = re.compile(
    r"""(?:\s++|--[^\n]*+|/\*.*?\*/)*+
    (?: (?P<word>\w++)
      | `(?P<quoted>(?:[^`]++|``)*+)`
      | (?P<string>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
      | (?P<end>(?:;\s*+)*+\Z)
      | (?P<symbol>.) )""",
    re.VERBOSE | re.DOTALL,
)
# An escape is a backslash and then one character, or the code of a character that is not half a surrogate pair.
_ESCAPE = re.compile(r"\\(?:u(?![dD][89a-fA-F])(?P<code>[0-9a-fA-F]{4})|(?P<character>.))", re.DOTALL)
_ESCAPED_CHARACTERS = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}
_MAX_CHARACTERS_IN_ERROR = 100


class SqlToken(NamedTuple):
    """A token is one word, backticked name, string or symbol of a statement, with its place in the text."""

    kind: TokenKind
    text: str
    """A string's text includes its quotes. A backticked name's text does not include its backticks."""
    start: int
    end: int


class Tokens:
    """This cursor moves through the tokens of one statement.

    An `accept` method moves on only if what it asks for comes next. The other readers raise a syntax error instead.
    A phrase is a row of upper-case keywords or symbols with spaces between them, such as `IF NOT EXISTS`.
    """

    def __init__(self, statement: str) -> None:
        self.statement = statement
        self.next = self._token_at(0)

    def _token_at(self, position: int) -> SqlToken:
        found = _TOKEN.match(self.statement, position)
        assert found and found.lastgroup  # The pattern's last two choices match anything.
        kind = cast(TokenKind, found.lastgroup)
        return SqlToken(kind, found[kind], found.start(kind), found.end())

    def at(self, symbol: str) -> bool:
        return self.next.kind == "symbol" and self.next.text == symbol

    def at_end(self) -> bool:
        return self.next.kind == "end"

    def take(self) -> SqlToken:
        token = self.next
        self.next = self._token_at(token.end)
        return token

    def fail(self) -> NoReturn:
        near = "end of input" if self.at_end() else f"'{self.next.text[:_MAX_CHARACTERS_IN_ERROR]}'"
        raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near {near}.")

    def accept(self, phrase: str) -> bool:
        """Moves past the phrase if all of it comes next, and says whether it did."""
        start = self.next
        for keyword in phrase.split():
            if self.next.kind not in ("word", "symbol") or self.next.text.upper() != keyword:
                self.next = start
                return False
            self.take()
        return True

    def accept_any(self, *phrases: Phrase) -> Phrase | None:
        """Moves past the first of the phrases that comes next, and returns it."""
        for phrase in phrases:
            if self.accept(phrase):
                return phrase
        return None

    def expect(self, *phrases: Phrase) -> Phrase:
        phrase = self.accept_any(*phrases)
        if phrase is None:
            self.fail()
        return phrase

    def finish(self) -> None:
        """Fails if anything but semicolons is left."""
        while self.at(";"):
            self.take()
        if not self.at_end():
            self.fail()

    def identifier(self) -> str:
        if self.next.kind not in ("word", "quoted") or not self.next.text:
            self.fail()
        return self.take().text.replace("``", "`")

    def name(self) -> list[str]:
        """Reads a dotted name, such as `main.sales.orders`, as a list of its parts."""
        return self.separated(self.identifier, ".")

    def integer(self) -> int:
        if self.next.kind != "word" or not re.fullmatch("[0-9]{1,18}", self.next.text):
            self.fail()
        return int(self.take().text)

    def string(self) -> str:
        """Reads a string. Literals that stand side by side are one string."""
        if self.next.kind != "string":
            self.fail()
        parts = []
        while self.next.kind == "string":
            without_quotes = self.take().text[1:-1]
            parts.append(_ESCAPE.sub(_unescape, without_quotes))
        return "".join(parts)

    def separated(self, read: Callable[[], Item], separator: str = ",") -> list[Item]:
        """Reads one item or more, each by a call of `read`."""
        items = [read()]
        while self.accept(separator):
            items.append(read())
        return items

    def parenthesised(self, read: Callable[[], Item]) -> list[Item]:
        """Reads a list such as `(a, b)`."""
        self.expect("(")
        items = self.separated(read)
        self.expect(")")
        return items

    def optionally_parenthesised(self, read: Callable[[], Item]) -> list[Item]:
        """Reads a list that may be written `(a, b)` or `a, b`."""
        if self.at("("):
            return self.parenthesised(read)
        return self.separated(read)

    def text_in_parentheses(self) -> str:
        """Reads to the parenthesis that closes the next one, and returns the text between the two."""
        start = self.next.end
        self.expect("(")
        depth = 1
        while not self.at_end():
            if self.at("("):
                depth += 1
            elif self.at(")"):
                depth -= 1
            token = self.take()
            if depth == 0:
                return self.statement[start : token.start].strip()
        self.fail()

    def rest(self) -> str:
        """Moves to the end, and returns the text that was left, without a final semicolon."""
        start = self.next.start
        if self.next.kind == "quoted":
            start -= len("`")
        self.next = self._token_at(len(self.statement))
        return self.statement[start:].rstrip("; \t\r\n")


def split_statements(script: str) -> list[str]:
    """Cuts a script at its semicolons, and leaves out the pieces that hold only spaces and comments."""
    tokens = Tokens(script)
    pieces = []
    start = 0
    while not tokens.at_end():
        if tokens.at(";"):
            pieces.append(script[start : tokens.next.start])
            start = tokens.next.end
        tokens.take()
    pieces.append(script[start : tokens.next.start])
    return [piece for piece in pieces if not Tokens(piece).at_end()]


def _unescape(escape: re.Match[str]) -> str:
    if escape["code"]:
        return chr(int(escape["code"], 16))
    return _ESCAPED_CHARACTERS.get(escape["character"], escape["character"])

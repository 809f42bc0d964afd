"""This module finds the secrets that a text gives away by their form, or by the name that stands before them."""

import re
from collections.abc import Iterator

from fake_databricks.core.secrecy import fields
from fake_databricks.core.secrecy.web_tokens import web_tokens_in

Span = tuple[int, int]
"""This is where a secret starts and ends in a text."""

PASSWORD_IN_URL = re.compile(r"://[^\s/:@\"]*+:(?P<secret>[^\s/\"]*)@")
TOKEN_IN_URL = re.compile(r"(?i:https?)://(?P<secret>[^\s/:\"]*)@")
"""A token may stand in the place of a user's name. In other URLs, such as abfss, a container stands there."""
SQL_CONNECTION = re.compile(r"\b(?:CREATE|ALTER)\s+(?:CONNECTION|SERVER)\b", re.IGNORECASE)

# A pattern is tried only on a text that has its hint in lower case, which is much quicker to look for.
_FORMS_BY_HINT = (
    ("@", PASSWORD_IN_URL),
    ("@", TOKEN_IN_URL),
    ("jdbc:oracle:", re.compile(r"jdbc:oracle:\w++:\w++/(?P<secret>[^\s@:]++)@")),
    ("hooks.slack.com", re.compile(r"hooks\.slack\.com/\w++/(?P<secret>[\w/]++)")),
    ("d", re.compile(r"(?P<secret>d(?:api|ose|kea)[0-9a-f]{32}(?:-[0-9]+)?)")),
    ("gh", re.compile(r"(?P<secret>gh[pousr]_[A-Za-z0-9]{36,})")),
    ("github_pat_", re.compile(r"(?P<secret>github_pat_\w{36,})")),
    ("xox", re.compile(r"(?P<secret>xox[abpr]-[\w-]{16,})")),
    ("bearer ", re.compile(r"[Bb]earer (?P<secret>[\w.~+/-]{16,}+=*+)", re.ASCII)),
    ("authorization", re.compile(r"(?i:authorization: *+(?:basic|bearer|token) )(?P<secret>[\w.~+/=-]++)")),
    (
        "private key",
        re.compile(r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?P<secret>.+?)(?=-----END|\Z)"),
    ),
)

_SHORT_AND_PLAIN = re.compile(r"[\w/]{0,35}|[\w ]{0,20}")
"""Most texts are such, and none of the forms fits one."""
_OPTIONS = re.compile(r"\bOPTIONS\s*+\(", re.IGNORECASE)
_PART_OF_OPTIONS = re.compile(r"""'(?:\\.|[^'\\])*+'?|"(?:\\.|[^"\\])*+"?|[()]""", re.DOTALL)

# A quote has backslashes before it where its text stands in another text.
_QUOTE = r"""\\*+["']"""
_NAME = re.compile(
    rf"""(?<![\w.-])(?P<name>(?P<flag>-)?+[\w.-]++)(?:
          (?:{_QUOTE}|`)?\]?(?P<gap>[ \t]*+)=>?(?!=)[ \t]*+  # password=x, 'password' = 'x', conf["password"] = x
        | {_QUOTE}\s*+:\s*+                                  # "password": "x"
        | (?P<colon>:)[ \t]++                                # password: x
        | {_QUOTE},\s*+(?P<comma>)(?={_QUOTE})               # conf.set("fs.s3a.secret.key", "x")
        | (?:{_QUOTE}|`)?(?P<space>[ \t]++)(?(flag)|(?={_QUOTE}))  # --password x, OPTIONS (password 'x')
    )""",
    re.VERBOSE,
)
_OPENING_QUOTE = re.compile(_QUOTE)
_BARE_VALUE = re.compile(r"""\{\{[^{}\n]*+\}\}|\{[^{}\s"]*+\}|(?![{\[(])[^\s;&"']++""")
_END_OF_LINE = re.compile(r"[ \t\r]*+(?:\n|\Z)")
_CODE = re.compile(r"[A-Za-z_][\w.]*+[(\[]|(?:var|local|data|module|each|self|databricks_\w++)\.")
_SECRET_IS_READ = re.compile(r"dbutils\.|os\.(?:environ|getenv)|secret\(")
_HARMLESS = re.compile(
    r"(?i:true|false|null|none|)|\{\{[^{}]*+\}\}|\$\{[^{}]*+\}|\$[A-Z_]++|\(sensitive\)|\(known after apply\)"
    r"|tokens|passwords"  # These are what the `authorization` of a permission is about.
)
_CONTEXT_LENGTH = 40


def is_harmless(value: str) -> bool:
    """Says whether a value is no secret whatever its name: it is empty, a switch, or a reference to a secret."""
    return bool(_HARMLESS.fullmatch(value))


def secrets_in(text: str) -> list[Span]:
    """Returns where the secrets are. The spans are in no order, and may overlap."""
    if _SHORT_AND_PLAIN.fullmatch(text):
        return []
    in_lower_case = text.lower()
    spans = [*web_tokens_in(text), *_named_values(text)]
    for hint, form in _FORMS_BY_HINT:
        if hint in in_lower_case:
            spans += [match.span("secret") for match in form.finditer(text) if not is_harmless(match["secret"])]
    if "options" in in_lower_case:
        spans += _connection_options(text)
    return spans


def _connection_options(text: str) -> Iterator[Span]:
    """Each kind of connection has names of its own for its credentials, so all its options count."""
    end = 0
    while (statement := SQL_CONNECTION.search(text, end)) and (options := _OPTIONS.search(text, statement.end())):
        end = _closing_parenthesis(text, options.end())
        yield options.end(), end


def _closing_parenthesis(text: str, start: int) -> int:
    depth = 1
    for part in _PART_OF_OPTIONS.finditer(text, start):
        if part[0] == "(":
            depth += 1
        elif part[0] == ")":
            depth -= 1
        if depth == 0:
            return part.start()
    return len(text)


def _named_values(text: str) -> Iterator[Span]:
    position = 0
    while name := _NAME.search(text, position):
        position = name.end()
        if fields.is_secret(name["name"]) and (value := _value_after(name)):
            start, position = value
            if not is_harmless(text[start:position]):
                yield value


def _value_after(name: re.Match[str]) -> Span | None:
    """Finds the value that is given to a name. Prose gives none, as in `cannot read secret: it does not exist`."""
    text = name.string
    before = text[max(name.start() - _CONTEXT_LENGTH, 0) : name.start()]
    quote = _OPENING_QUOTE.match(text, name.end())
    is_flag = bool(name["flag"])
    if name["comma"] is not None and not (is_flag or before.rstrip("\"'\\").endswith("set(")):
        return None
    is_option = quote and before.rstrip("\"'`\\").rstrip().endswith(("(", ","))
    if name["space"] and not (is_flag or is_option):
        return None
    if quote:
        return quote.end(), _closing_quote(text, quote)

    is_code = _SECRET_IS_READ.match(text, name.end()) or (name["gap"] and _CODE.match(text, name.end()))
    bare = None if is_code else _BARE_VALUE.match(text, name.end())
    if not bare or (name["space"] and bare[0].startswith("-")):
        return None
    if name["colon"] and not _END_OF_LINE.match(text, bare.end()):
        return None
    value = bare[0] if bare[0].startswith(("{", "${")) else bare[0].rstrip(",)}")
    return bare.start(), bare.start() + len(value)


def _closing_quote(text: str, opening: re.Match[str]) -> int:
    """A quote inside the value has more backslashes than the opening one, or is doubled as in SQL."""
    quote = opening[0][-1]
    escapes = len(opening[0]) - 1
    # A backslash of the value's own is written as this many.
    backslash = 2 * (escapes + 1)
    for match in re.compile(rf"(?<!\\)(\\*+){quote}({quote})?").finditer(text, opening.end()):
        is_doubled = match[2] and not match[1] and quote == "'"
        if len(match[1]) % backslash == escapes and not is_doubled:
            return match.end(1) - escapes
    return len(text)

"""This module tells from the name of a field, a setting or a variable what its value is."""

from enum import Enum, auto
from functools import lru_cache

from fake_databricks.core.secrecy.patterns import lazy_pattern

_LONGEST_NAME = 200
"""Only this much of a name's end is read."""
_CACHED_NAMES = 4096
_WORD = lazy_pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# The patterns below are for a name's words in lower case, joined by underscores.
_SECRET_WORDS = (
    r"secret|token|pass_?(?:word|wd|phrase)s?|pwd|credentials?|plaintext|(?:string|bytes)_value|connection_string"
    r"|(?:api|access|secret|private|pvt|account|storage|encryption|signing|licen[sc]e|master|shared|ssh|sas|hmac"
    r"|integration|subscription|app|application|client|auth|analytics_primary)_?key"
    r"|(?<![a-z])(?:pass|pw|pat|sas|sig|authorization|(?:amz|goog|access)_signature)"
    r"|recipient_profile|(?:sharing|authorization)_code|pkce_verifier|webhook_url|(?:access|private)_key_id"
    r"|auth_user_info"
)
_QUALIFIERS = r"value|text|str|string|json|pem|data|b|base|old|new|dev|test|qa|staging|prod|production"
_SECRET = lazy_pattern(
    rf"(?:{_SECRET_WORDS})(?:_(?:{_QUALIFIERS}))*$"
    r"|^(?:generic_webhook|slack|microsoft_teams)$"  # These hold a webhook's URL, which is its credential.
)
_SECRET_UNLESS_DESCRIBED = lazy_pattern(r"password_|secret_key_|api_key_")
_DESCRIBES = lazy_pattern(
    r"_(?:name|id|arn|ref|scope|key|path|file|url|type|set|auth|policy|length|enabled|required|version|days)s?$"
)
_AZURE_SECRET = lazy_pattern(r"fs_azure_(?:account_key|account_oauth_client_secret|sas)_(?!(?:token_)?provider)")
"""These settings end in the name of a storage account."""
_ONLY_SOUNDS_SECRET = lazy_pattern(
    r"(?:page|next|continuation|idempotency|consistency|per)_token$|(?:storage|service)_credentials?$"
)
_KEY_OF_DATA = lazy_pattern(r"(?:task|tag|cluster|environment|primary|foreign|partition|sort|join|merge|unique)_key$")
_IDENTIFIER = lazy_pattern(
    r"(?:^|_)(?:name|id|key|arn|type|kind|path|address|scope|catalog|schema|database|table|column|job|principal"
    r"|owner|by|action|result|state|permission)s?$"
)
_HINT = lazy_pattern(
    r"(?:^|_)(?:secret|password|passwd|token|credential|pat|key|connection_string)s?(?:_(?!name|id|arn|scope|alias|vault)|$)"
)


class Holds(Enum):
    """This says what a field holds."""

    SECRET = auto()
    IDENTIFIER = auto()
    TEXT = auto()


def held_by(name: str) -> Holds:
    """Reads a name in any spelling, such as `API_KEY`, `apiKey`, `--api-key` or `fs.s3a.secret.key`."""
    return _held_by(name[-_LONGEST_NAME:])


def is_secret(name: str) -> bool:
    """Says whether the value of this name is a secret."""
    return held_by(name) is Holds.SECRET


def may_be_secret(name: str) -> bool:
    """This is a wider test than `is_secret`, for where a needless precaution costs little."""
    return is_secret(name) or bool(_HINT.search(_words_of(name[-_LONGEST_NAME:])))


@lru_cache(_CACHED_NAMES)
def _held_by(name: str) -> Holds:
    words = _words_of(name)
    if _ONLY_SOUNDS_SECRET.search(words) or _KEY_OF_DATA.search(words):
        return Holds.IDENTIFIER
    if _SECRET.search(words) or _AZURE_SECRET.search(words):
        return Holds.SECRET
    if _SECRET_UNLESS_DESCRIBED.search(words) and not _DESCRIBES.search(words):
        return Holds.SECRET
    if name.endswith("_KEY"):  # An environment variable, such as STRIPE_KEY.
        return Holds.SECRET
    return Holds.IDENTIFIER if _IDENTIFIER.search(words) else Holds.TEXT


def _words_of(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()

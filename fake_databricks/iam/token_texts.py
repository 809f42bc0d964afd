"""This module makes the texts of tokens and secrets."""

from fake_databricks.control.workspace_file import Settings
from fake_databricks.core.ids import Ids

EXPIRED = "Token is expired."


class TokenTexts:
    """A text follows from the workspace file's secrets, so it is as hard to guess as they are."""

    def __init__(self, settings: Settings, ids: Ids) -> None:
        self._ids = ids
        self._secrets = (sorted(settings.tokens), sorted(settings.oauth_clients.items()))

    def new(self, prefix: str) -> str:
        return _text(prefix, self._ids.uuid(prefix, *self._secrets))

    def was_issued(self, prefix: str, text: str) -> bool:
        return any(_text(prefix, uuid) == text for uuid in self._ids.past_uuids(prefix, *self._secrets))


def _text(prefix: str, uuid: str) -> str:
    return prefix + uuid.replace("-", "")

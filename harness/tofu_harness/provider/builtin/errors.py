"""This module has the errors that the built-in provider reports to tofu."""

from http import HTTPStatus

from tofu_harness.provider.choice import HOW_TO_GET_OFFICIAL

BUG = "the built-in provider has a bug"
# A reply with one of these codes does not mean that the object is gone, even when its status is 404.
_CODES_NEVER_MISSING = (
    "INVALID_PARAMETER_VALUE",
    "INVALID_STATE",
    "UNKNOWN",
    "ABORTED",
    "ALREADY_EXISTS",
    "RESOURCE_ALREADY_EXISTS",
)


class ProviderError(Exception):
    """A provider error reaches the user as one of tofu's diagnostics, with a summary and a detail."""

    def __init__(self, summary: str, detail: str = "", *, is_missing: bool = False) -> None:
        super().__init__(summary)
        self.detail = detail
        self.is_missing = is_missing
        """Whether the object is gone. If so, a refresh drops it from the state, and a delete has succeeded."""


class Unsupported(ProviderError):
    """This error says that a module needs something that only the official provider does."""

    def __init__(self, feature: str) -> None:
        super().__init__(f"the built-in provider does not support {feature}", HOW_TO_GET_OFFICIAL)


def error_from_reply(status: int, code: str, message: str) -> ProviderError:
    is_not_found = status == HTTPStatus.NOT_FOUND and code not in _CODES_NEVER_MISSING
    return ProviderError(message, is_missing=is_not_found or code == "RESOURCE_DOES_NOT_EXIST")

"""What the built-in provider reports to tofu."""

from tofu_harness.provider.choice import HOW_TO_GET_OFFICIAL

BUG = "the built-in provider has a bug"
_NEVER_MISSING = (
    "INVALID_PARAMETER_VALUE",
    "INVALID_STATE",
    "UNKNOWN",
    "ABORTED",
    "ALREADY_EXISTS",
    "RESOURCE_ALREADY_EXISTS",
)


class ProviderError(Exception):
    def __init__(self, summary: str, detail: str = "", *, missing: bool = False) -> None:
        super().__init__(summary)
        self.detail = detail
        self.missing = missing
        """The object is gone: a refresh drops it from the state, and a delete has succeeded."""


class Unsupported(ProviderError):
    def __init__(self, what: str) -> None:
        super().__init__(f"the built-in provider does not support {what}", HOW_TO_GET_OFFICIAL)


def from_reply(status: int, code: str, message: str) -> ProviderError:
    return ProviderError(
        message, missing=code == "RESOURCE_DOES_NOT_EXIST" or (status == 404 and code not in _NEVER_MISSING)
    )

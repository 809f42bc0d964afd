"""This module holds the one way in which the checks of jobs and runs refuse a request."""

from fake_databricks.core.errors import InvalidParameter


def refuse_if(is_wrong: object, message: str) -> None:
    """Raises the service's `INVALID_PARAMETER_VALUE` if `is_wrong` is true, as `if` would judge it."""
    if is_wrong:
        raise InvalidParameter(message)

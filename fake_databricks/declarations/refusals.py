"""These are the errors that the newer services share."""

from fake_databricks.core.errors import ApiError


def conflict(message: str) -> ApiError:
    """Makes the error for a call that must wait for another operation to end."""
    return ApiError(message, code="RESOURCE_CONFLICT", status=409)


def already_exists(message: str) -> ApiError:
    """Makes the error that the newer services give for a name that is taken."""
    return ApiError(message, code="ALREADY_EXISTS", status=409)


def not_found(message: str) -> ApiError:
    """Makes the error that the newer services give for a missing object."""
    return ApiError(message, code="NOT_FOUND", status=404)

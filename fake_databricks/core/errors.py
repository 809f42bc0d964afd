"""Models raise these; one handler renders them as the service's error body."""


class ApiError(Exception):
    status = 400
    code = "BAD_REQUEST"

    def __init__(self, message: str, *, code: str | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.status = status or self.status

    def body(self) -> dict[str, str]:
        return {"error_code": self.code, "message": str(self)}


class InvalidParameter(ApiError):
    code = "INVALID_PARAMETER_VALUE"


class MissingField(InvalidParameter):
    def __init__(self, name: str) -> None:
        super().__init__(f"Missing required field: {name}.")


class Malformed(ApiError):
    code = "MALFORMED_REQUEST"

    def __init__(self, cause: str) -> None:
        super().__init__(f"Could not parse request object: {cause}")


class AlreadyExists(ApiError):
    code = "RESOURCE_ALREADY_EXISTS"


class Unauthenticated(ApiError):
    status = 401
    code = "UNAUTHENTICATED"


class PermissionDenied(ApiError):
    status = 403
    code = "PERMISSION_DENIED"


class NotFound(ApiError):
    status = 404
    code = "RESOURCE_DOES_NOT_EXIST"


class NotServed(ApiError):
    """Databricks does this and we do not. Never a 404, which would make the provider drop state."""

    status = 501
    code = "NOT_IMPLEMENTED"

    def __init__(self, what: str) -> None:
        super().__init__(f"fake-databricks does not serve {what}")


class SetupError(ValueError):
    """A wrong call or unreadable input. The commands exit 2 on it."""


class UnmetExpectation(AssertionError):
    """The fake was called in a way that must fail the test. The commands exit 1 on it."""

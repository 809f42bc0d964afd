"""This module holds the error of the SCIM API."""

from fake_databricks.core.errors import ApiError


class ScimError(ApiError):
    """SCIM has an error body of its own. It has no `scimType` here, or the provider would not recognise the message."""

    def body(self) -> dict[str, str]:
        return {"detail": str(self), "status": str(self.status)}

"""This package declares version 2 of the identity API. It is another view of the principals that SCIM serves."""

"""This package turns jobs and runs into the documents that the API returns."""

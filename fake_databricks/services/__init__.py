"""The services around jobs and the catalog. The plain ones share one mechanism, and differ only in data."""

"""These limits of Databricks are enforced by the fake, and checked ahead of time by the harness."""

# Workspace files
MAX_IMPORT_BYTES = 10 * 2**20
MAX_PATH_DEPTH = 100

# Tags in Unity Catalog
MAX_TAGS = 50
MAX_COLUMN_TAGS = 1000
MAX_KEY_LENGTH = 255
MAX_VALUE_LENGTH = 256

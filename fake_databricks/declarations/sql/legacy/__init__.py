"""These serve the legacy SQL API, under `/preview/sql`. Its queries and alerts are those of the present API."""

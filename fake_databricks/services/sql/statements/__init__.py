"""Each module here carries out one family of SQL statements."""

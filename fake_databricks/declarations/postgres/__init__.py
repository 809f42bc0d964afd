"""These are the declarations of Lakebase Postgres: projects, and all that they hold. No database runs."""

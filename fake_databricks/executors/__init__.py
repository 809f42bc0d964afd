"""Tasks that really run: dbt projects and SQL files."""

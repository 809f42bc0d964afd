"""This package really runs the tasks that the fake can run: dbt projects and SQL files."""

"""These functions give the results of a command in each of their forms."""

from collections.abc import Sequence

from fake_databricks.core.json_objects import Json


def text_results(text: str) -> Json:
    return {"resultType": "text", "data": text}


def table_results(column_names: Sequence[str], rows: Sequence[Sequence[object]]) -> Json:
    return {"resultType": "table", "schema": [{"name": name} for name in column_names], "data": rows}


def error_results(summary: str) -> Json:
    return {"resultType": "error", "summary": summary, "cause": summary}

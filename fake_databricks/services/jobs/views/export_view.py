"""This module builds what `runs/export` gives: a task's notebook as a page. No notebook runs, so it has no results."""

import base64
import html
import json
from pathlib import PurePosixPath
from urllib.parse import quote

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.services.files.cells import notebook_document
from fake_databricks.services.files.workspace_tree import WorkspaceTree
from fake_databricks.services.jobs.definition.task_types import TaskType
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run


def exported_views(history: History, files: WorkspaceTree, item: Run | Attempt, views_to_export: str) -> list[Json]:
    attempt = _only_attempt(history, item) if isinstance(item, Run) else item
    if TaskType.NOTEBOOK not in attempt.task:
        raise InvalidParameter("Only the run of a notebook task can be exported.")
    if views_to_export == "DASHBOARDS":  # No notebook has a dashboard here.
        return []
    notebook = _notebook(files, attempt.task[TaskType.NOTEBOOK])
    return [{"type": "NOTEBOOK", "name": notebook["name"], "content": _page(notebook)}]


def _only_attempt(history: History, run: Run) -> Attempt:
    if len(run.attempt_ids) != 1:
        raise InvalidParameter("A run with several tasks cannot be exported. Export each task's run instead.")
    [attempt] = history.latest_attempts(run)
    return attempt


def _notebook(files: WorkspaceTree, task: Json) -> Json:
    """This is the notebook as it is now. One whose source the workspace does not hold has no cells."""
    path = task["notebook_path"]
    name = PurePosixPath(path).name
    if task["source"] == "WORKSPACE" and files.exists(path):
        entry = files.find(path)
        if entry.format == "SOURCE" and entry.language:
            return notebook_document(name, entry.language, entry.content)
    return notebook_document(name, "PYTHON", b"")


def _page(notebook: Json) -> str:
    """Clients read the notebook out of this one variable."""
    model = base64.b64encode(quote(json.dumps(notebook)).encode()).decode()
    cells = "".join(f"<pre>{html.escape(command['command'])}</pre>" for command in notebook["commands"])
    return (
        f'<!DOCTYPE html>\n<html><head><meta charset="utf-8"><title>{html.escape(notebook["name"])}</title>\n'
        f"<script>var __DATABRICKS_NOTEBOOK_MODEL = '{model}';</script>\n</head><body>{cells}</body></html>\n"
    )

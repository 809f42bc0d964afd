"""This module calls the API through the app and without a socket, so that only our own work is timed."""

from http import HTTPStatus

from werkzeug.test import Client

from fake_databricks import Workspace, create_app
from fake_databricks.core.json_objects import Json


class InProcessApi:
    """An in-process API serves one workspace to the benchmark that holds it."""

    def __init__(self, workspace: Workspace) -> None:
        self._client = Client(create_app(workspace))

    def call(self, route: str, **body: object) -> Json:
        """Make a request that must succeed. `route` is such as `"POST 2.2/jobs/create"`."""
        method, path = route.split()
        response = self._client.open(f"/api/{path}", method=method, json=body, headers={"Authorization": "Bearer t"})
        assert response.status_code == HTTPStatus.OK, response.text
        return dict(response.get_json())

"""Calls through the app, without a socket, so that only our own work is timed."""

from collections.abc import Callable

from werkzeug.test import Client

from fake_databricks import Workspace, create_app
from fake_databricks.core.json_objects import Json

Call = Callable[..., Json]


def caller(workspace: Workspace) -> Call:
    client = Client(create_app(workspace))

    def call(route: str, **body: object) -> Json:
        method, path = route.split()
        response = client.open(f"/api/{path}", method=method, json=body, headers={"Authorization": "Bearer t"})
        assert response.status_code == 200, response.text
        return dict(response.get_json())

    return call

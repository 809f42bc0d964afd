"""The `fake_workspace` fixture."""

from collections.abc import Iterator

import pytest

from fake_databricks.server import FakeDatabricks


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "fake_workspace(file=None, **settings): a workspace file, or its settings, for the fake_workspace fixture",
    )


@pytest.fixture
def fake_workspace(request: pytest.FixtureRequest) -> Iterator[FakeDatabricks]:
    """A fresh, running fake. The test fails if it calls something unserved, or if a fault never fires."""
    marker = request.node.get_closest_marker("fake_workspace")
    settings = marker and (marker.args[0] if marker.args else marker.kwargs.get("file", marker.kwargs))
    with FakeDatabricks(settings) as fake:
        yield fake

"""The `fake_workspace` fixture."""

from collections.abc import Generator, Iterator

import pytest

from fake_databricks.server import FakeDatabricks

SHOWN_CALLS = 20


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "fake_workspace(file=None, **settings): a workspace file, or its settings, for the fake_workspace fixture",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    fake = getattr(item, "funcargs", {}).get("fake_workspace")
    if report.failed and isinstance(fake, FakeDatabricks) and (calls := list(fake.journal)):
        # A failed statement is a 200, whose reason the provider throws away.
        hidden = [call for call in calls[:-SHOWN_CALLS] if call.error and call.status == 200][-SHOWN_CALLS:]
        report.sections.append(("fake-databricks: the last calls", "\n".join(map(str, hidden + calls[-SHOWN_CALLS:]))))
    return report


@pytest.fixture
def fake_workspace(request: pytest.FixtureRequest) -> Iterator[FakeDatabricks]:
    """A fresh, running fake. The test fails if it calls something unserved, or if a fault never fires."""
    marker = request.node.get_closest_marker("fake_workspace")
    settings = marker and (marker.args[0] if marker.args else marker.kwargs.get("file", marker.kwargs))
    with FakeDatabricks(settings) as fake:
        yield fake

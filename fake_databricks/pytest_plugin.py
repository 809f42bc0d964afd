"""This module gives pytest the `fake_workspace` fixture and marker, and shows a failed test's last calls."""

from collections.abc import Generator, Iterator
from http import HTTPStatus

import pytest

from fake_databricks.control.journal import Call
from fake_databricks.control.workspace_file import WorkspaceFile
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
    # Not every kind of item has fixtures.
    fake = getattr(item, "funcargs", {}).get("fake_workspace")
    if report.failed and isinstance(fake, FakeDatabricks):
        calls = _calls_to_show(list(fake.journal))
        if calls:
            report.sections.append(("fake-databricks: the last calls", "\n".join(str(call) for call in calls)))
    return report


def _calls_to_show(calls: list[Call]) -> list[Call]:
    """Gives the last calls, after any earlier failed statements: those get a 200, and the provider drops the reason."""
    earlier_calls = calls[:-SHOWN_CALLS]
    failed_statements = [call for call in earlier_calls if call.error and call.status == HTTPStatus.OK]
    return failed_statements[-SHOWN_CALLS:] + calls[-SHOWN_CALLS:]


@pytest.fixture
def fake_workspace(request: pytest.FixtureRequest) -> Iterator[FakeDatabricks]:
    """Gives a fresh, running fake, set up as the test's `fake_workspace` marker says.

    The test fails if it calls something that the fake does not serve, or if one of its faults never fires.
    """
    marker = request.node.get_closest_marker("fake_workspace")
    with FakeDatabricks(_workspace_file(marker)) as fake:
        yield fake


def _workspace_file(marker: pytest.Mark | None) -> WorkspaceFile:
    """The marker names a file, by position or as `file`, or else its keywords are the settings."""
    if marker is None:
        return None
    source: WorkspaceFile = marker.args[0] if marker.args else marker.kwargs.get("file", marker.kwargs)
    return source

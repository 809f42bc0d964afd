"""This pytest plugin provides the `tofu` and `workspace_cli` fixtures."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from fake_databricks import FakeDatabricks, SetupError
from tofu_harness.driver.tofu import StrPath, Tofu
from tofu_harness.provider.choice import choose_provider
from tofu_harness.shell.runner import Cli


def pytest_report_header() -> str:
    """Names the provider that the tests will run, at the top of pytest's output."""
    try:
        return f"tofu-harness: {choose_provider(None, None)}"
    except SetupError as error:
        return f"tofu-harness: {error}"


@pytest.fixture
def tofu(fake_workspace: FakeDatabricks, request: pytest.FixtureRequest) -> Iterator[Callable[..., Tofu]]:
    """Opens a module against `fake_workspace`: `tofu("path", variables={...})`. It takes the options of `Tofu`."""
    with ExitStack() as cleanup:

        def open_module(module: StrPath, **options: Any) -> Tofu:
            opened = cleanup.enter_context(Tofu(module, fake_workspace, **options))
            # A module's version constraint can lead to another provider than the header names.
            request.node.user_properties.append(("provider", str(opened.provider)))
            return opened

        yield open_module


@pytest.fixture
def workspace_cli(fake_workspace: FakeDatabricks, tmp_path: Path) -> Cli:
    """Runs command lines against `fake_workspace`, in the test's temporary folder."""
    return Cli(fake_workspace, cwd=tmp_path)

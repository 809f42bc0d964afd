"""This pytest plugin provides the `tofu` and `workspace_cli` fixtures."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from fake_databricks import FakeDatabricks, SetupError
from tofu_harness.assume.folder import workspace_file_of
from tofu_harness.contract.model import Contract
from tofu_harness.driver.assumed_workspace import use_workspace_file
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
    """Opens a module against `fake_workspace`: `tofu("path", variables={...})`. It takes the options of `Tofu`.

    The workspace file in the module's `.tofu-harness` folder is used too.
    """
    modules: list[Tofu] = []
    used: list[Path] = []
    with ExitStack() as cleanup:

        def open_module(module: StrPath | Contract, **options: Any) -> Tofu:
            if not isinstance(module, Contract) and (file := workspace_file_of([Path(module)])) and file not in used:
                use_workspace_file(file, fake_workspace, _own_settings(request), is_first=not modules)
                used.append(file)
            opened = cleanup.enter_context(Tofu(module, fake_workspace, **options))
            modules.append(opened)
            # A module's version constraint can lead to another provider than the header names.
            request.node.user_properties.append(("provider", str(opened.provider)))
            return opened

        yield open_module


def _own_settings(request: pytest.FixtureRequest) -> Path | dict[str, Any] | None:
    """The `fake_workspace` fixture has already refused a marker that is written wrongly."""
    marker = request.node.get_closest_marker("fake_workspace")
    if not marker:
        return None
    source = marker.args[0] if marker.args else marker.kwargs.get("file", marker.kwargs)
    return Path(source) if isinstance(source, str | Path) else dict(source or {})


@pytest.fixture
def workspace_cli(fake_workspace: FakeDatabricks, tmp_path: Path) -> Cli:
    """Runs command lines against `fake_workspace`, in the test's temporary folder."""
    return Cli(fake_workspace, cwd=tmp_path)

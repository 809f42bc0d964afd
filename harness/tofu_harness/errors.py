"""What can go wrong in the harness, beside a `SetupError`."""

from collections.abc import Sequence

from fake_databricks.core.errors import UnmetExpectation


class CheckFailed(UnmetExpectation):
    """Something that should hold did not."""


class TofuError(CheckFailed):
    """A tofu command failed. `summaries` holds the headline of each error that it reported."""

    def __init__(self, command: str, exit_code: int | None, output: str, summaries: Sequence[str] = ()) -> None:
        super().__init__(f"'{command}' failed" + (f" with exit code {exit_code}" if exit_code else "") + f":\n{output}")
        self.command = command
        self.exit_code = exit_code
        self.output = output
        self.summaries = tuple(summaries)

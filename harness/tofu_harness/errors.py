"""This module holds the errors that the harness raises when a check fails. A wrong call raises `SetupError`."""

from collections.abc import Sequence

from fake_databricks.core.errors import UnmetExpectation
from fake_databricks.core.rules import Finding


class CheckFailed(UnmetExpectation):
    """This error means that something did not hold, such as a plan's expected counts. A command exits with 1 on it."""


class NamesRefused(CheckFailed):
    """This error means that a module names something which is not there, and which must not be assumed."""

    def __init__(self, refused: Sequence[tuple[Finding, str | None]]) -> None:
        lines = [f"{address or finding.subject}: {finding.message}" for finding, address in refused]
        super().__init__("\n".join([f"{self.HEADLINE}:", *lines]))
        self.refused = refused
        """Each comes with the address of the block that has the name, if that is known."""

    HEADLINE = "the module names what cannot be assumed to exist"


class TofuError(CheckFailed):
    """This error means that a tofu command failed."""

    def __init__(self, command: str, exit_code: int | None, output: str, summaries: Sequence[str] = ()) -> None:
        headline = f"'{command}' failed"
        if exit_code:
            headline += f" with exit code {exit_code}"
        super().__init__(f"{headline}:\n{output}")
        self.command = command
        """The program and its subcommand, such as `tofu apply`."""
        self.exit_code = exit_code
        """Tofu's exit code, or None if the harness stopped it."""
        self.output = output
        """The errors that tofu reported, or the reason why it was stopped."""
        self.summaries = tuple(summaries)
        """The headline of each error that tofu reported."""

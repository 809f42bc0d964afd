"""What a command line asks of each deployment that it checks."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tofu_harness.check.report import Report, Step
from tofu_harness.check.steps import Check
from tofu_harness.check.versions import Version
from tofu_harness.driver.fake_launcher import fake_for
from tofu_harness.driver.progress import Progress
from tofu_harness.driver.tofu import Tofu


class Order(NamedTuple):
    workspace: Path | None
    execute: bool
    build: bool
    tofu_options: dict[str, Any]
    tofu_environment: Mapping[str, str] = {}

    def carry_out(
        self, versions: Sequence[Version], report: Report, on_step: Callable[[Step], None], prefix: str = ""
    ) -> None:
        """On a fresh fake. `prefix` starts each line that says that a command is still going."""
        fake = fake_for(self.workspace, self.execute)
        passed_on = {name: value for name, value in os.environ.items() if name.startswith("TF_VAR_")}
        passed_on |= self.tofu_environment
        open_module = partial(
            Tofu, workspace=fake, environment=passed_on, progress=Progress(prefix), defer_init=True, **self.tofu_options
        )
        try:
            Check(fake.start(), open_module, report, on_step, dict(os.environ)).run(versions, build=self.build)
        finally:
            fake.stop()

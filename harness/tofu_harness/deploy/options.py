"""This module holds what a `plan` or `apply` command line asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tofu_harness.driver.target import Target
from tofu_harness.runs.wait_clock import WaitClock


class ApplyMode(StrEnum):
    """An apply mode says what an apply may change, and whether it runs the builds afterwards."""

    CREATE_ONLY = "create-only"
    AMEND = "amend"
    AMEND_AND_BUILD = "amend-and-build"
    REPLACE_AND_BUILD = "replace-and-build"

    @property
    def runs_builds(self) -> bool:
        return self in (ApplyMode.AMEND_AND_BUILD, ApplyMode.REPLACE_AND_BUILD)

    @property
    def is_full_refresh(self) -> bool:
        return self is ApplyMode.REPLACE_AND_BUILD


@dataclass(frozen=True)
class DeployOptions:
    """The deploy options hold for every deployment that one command line names."""

    target: Target
    tofu_options: Mapping[str, Any]
    """These keyword arguments are passed on to `Tofu`."""
    env: str = ""
    mode: ApplyMode = ApplyMode.AMEND
    dry_run: bool = False
    allow_data_loss: bool = False
    build_id: str | None = None
    clock: WaitClock = field(default_factory=WaitClock)
    """All deployments wait on this one clock, so that one signal stops them all."""

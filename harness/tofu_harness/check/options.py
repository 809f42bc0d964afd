"""This module holds what a command line asks of each deployment that it checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """These are the options of `check`. Most of them go to `Tofu` under the same name."""

    workspace: Path | None
    execute: bool
    build: bool
    each: bool
    strict: bool
    assume: bool
    principal: str | None
    tofu: str | None
    provider: str | None
    var_files: Sequence[Path]
    allow_providers: Sequence[str]
    allow_provisioners: bool
    parallelism: int
    takes_environment: bool = True
    """Whether the user's `TF_VAR_*` variables count."""
    tofu_environment: Mapping[str, str] = field(default_factory=dict)

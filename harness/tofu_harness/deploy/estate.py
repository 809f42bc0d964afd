"""Applies a folder of products: all are provisioned at once, then built level by level."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fake_databricks.core.errors import SetupError
from tofu_harness.contract.estate import Estate, levels
from tofu_harness.deploy.deployment import Deployment, Request, require_success, say
from tofu_harness.errors import CheckFailed

MAX_PROVISIONS_AT_ONCE = 8
MAX_BUILDS_AT_ONCE = 64


def deployments_of(estate: Estate, request: Request, state_dir: Path | None) -> dict[str, Deployment]:
    return {
        name: Deployment(each, request, state_dir and state_dir / name, f"[{name}] ") for name, each in estate.items()
    }


def apply_estate(estate: Estate, request: Request, state_dir: Path | None, refreshed: Collection[str]) -> None:
    """A product that fails skips the builds of its consumers, and nothing else."""
    deployments = deployments_of(estate, request, state_dir)
    results: dict[str, str] = {}
    failed: set[str] = set()

    def fail(name: str, result: str, reason: object) -> None:
        deployments[name].say(f"{result}: {reason}")
        results[name] = f"{result}: {str(reason).splitlines()[0].removesuffix(':')}"
        failed.add(name)

    def provision(name: str) -> None:
        try:
            results[name] = deployments[name].provision().counts
        except (CheckFailed, SetupError) as error:
            fail(name, "FAILED", error)

    def build(name: str) -> None:
        if upstream := sorted(failed & set(estate[name].consumes)):
            return fail(name, "SKIPPED", f"it consumes {', '.join(upstream)}")
        try:
            require_success(outcomes := deployments[name].build(full_refresh=name in refreshed))
            results[name] += "".join(f", {outcome.result}" for outcome in outcomes)
        except (CheckFailed, SetupError) as error:
            fail(name, "FAILED", error)

    with ThreadPoolExecutor(MAX_PROVISIONS_AT_ONCE) as workers:
        list(workers.map(provision, estate))
    order = levels(estate)
    for level in order if request.builds else ():
        with ThreadPoolExecutor(MAX_BUILDS_AT_ONCE) as workers:
            list(workers.map(build, [name for name in level if name not in failed]))
    for number, level in enumerate(order, start=1):
        say("\n".join(f"Level {number}  {name}: {results[name]}" for name in level))
    if failed:
        raise CheckFailed(f"{len(failed)} of {len(estate)} products failed or were skipped")

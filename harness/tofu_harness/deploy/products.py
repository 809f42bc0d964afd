"""This module applies a folder of products: all are provisioned at once, and then built level by level."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from fake_databricks.core.errors import SetupError
from tofu_harness.contract.products import ProductSet
from tofu_harness.deploy.deployment import Deployment, Provisioned
from tofu_harness.deploy.options import DeployOptions
from tofu_harness.deploy.output import print_masked
from tofu_harness.errors import CheckFailed

MAX_PROVISIONS_AT_ONCE = 8
MAX_BUILDS_AT_ONCE = 64


def deployments_of(products: ProductSet, options: DeployOptions, state_dir: Path | None) -> dict[str, Deployment]:
    """Returns a deployment for each product, by id. Under `state_dir`, each has a folder of its own."""
    deployments = {}
    for product_id, contract in products.contracts.items():
        product_state_dir = state_dir / product_id if state_dir else None
        deployments[product_id] = Deployment(contract, options, product_state_dir, prefix=f"[{product_id}] ")
    return deployments


def apply_products(
    products: ProductSet, options: DeployOptions, state_dir: Path | None, *, full_refresh_ids: Collection[str]
) -> None:
    """Applies every product and prints a summary. Raises `CheckFailed` at the end if any has failed.

    When a product fails, the builds of its consumers are skipped, and everything else goes on.
    """
    rollout = _Rollout(products, deployments_of(products, options, state_dir), full_refresh_ids)
    levels = products.levels()
    _in_parallel(rollout.provision, products.contracts, MAX_PROVISIONS_AT_ONCE)
    if options.mode.runs_builds:
        for level in levels:
            _in_parallel(rollout.build, level, MAX_BUILDS_AT_ONCE)
    for number, level in enumerate(levels, start=1):
        for product_id in level:
            print_masked(f"Level {number}  {product_id}: {rollout.summaries[product_id]}")
    if rollout.failed_ids:
        raise CheckFailed(f"{len(rollout.failed_ids)} of {len(products.contracts)} products failed or were skipped")


class _Rollout:
    """A rollout records how far each product has come. A thread writes only the entries of its own product."""

    def __init__(
        self, products: ProductSet, deployments: dict[str, Deployment], full_refresh_ids: Collection[str]
    ) -> None:
        self._contracts = products.contracts
        self._deployments = deployments
        self._full_refresh_ids = full_refresh_ids
        self._provisioned: dict[str, Provisioned] = {}
        self.summaries: dict[str, str] = {}
        self.failed_ids: set[str] = set()
        """The products that failed or were skipped."""

    def provision(self, product_id: str) -> None:
        try:
            provisioned = self._deployments[product_id].provision()
        except (CheckFailed, SetupError) as error:
            self._give_up(product_id, "FAILED", str(error))
            return
        self._provisioned[product_id] = provisioned
        self.summaries[product_id] = provisioned.plan.counts

    def build(self, product_id: str) -> None:
        if product_id in self.failed_ids:
            return
        failed_inputs = sorted(self.failed_ids & set(self._contracts[product_id].consumes))
        if failed_inputs:
            self._give_up(product_id, "SKIPPED", f"it consumes {', '.join(failed_inputs)}")
            return
        builds = self._provisioned[product_id].builds
        full_refresh = product_id in self._full_refresh_ids
        try:
            outcomes = self._deployments[product_id].run_builds(builds, full_refresh=full_refresh)
        except (CheckFailed, SetupError) as error:
            self._give_up(product_id, "FAILED", str(error))
            return
        for outcome in outcomes:
            self.summaries[product_id] += f", {outcome.result}"

    def _give_up(self, product_id: str, verdict: Literal["FAILED", "SKIPPED"], reason: str) -> None:
        self._deployments[product_id].print(f"{verdict}: {reason}")
        headline = reason.splitlines()[0].removesuffix(":")
        self.summaries[product_id] = f"{verdict}: {headline}"
        self.failed_ids.add(product_id)


def _in_parallel(step: Callable[[str], None], product_ids: Iterable[str], max_at_once: int) -> None:
    with ThreadPoolExecutor(max_at_once) as workers:
        # Reading the results raises here whatever a step raised, and drops the steps that have not begun.
        list(workers.map(step, product_ids))

"""This module measures how an apply scales, and how much of it is the fake's work."""

import resource
import time
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from benchmarks.checks import MODULES, not_measured, official_provider
from benchmarks.measuring import Row, at_most, seconds
from benchmarks.servers import OURS, TOKEN, running
from fake_databricks import Workspace
from tofu_harness import Tofu
from tofu_harness.driver.target import Target
from tofu_harness.provider.choice import BUILTIN, Provider

_RESOURCES_PER_SCHEMA = 25
_LARGE = 750
_SMALL = 75
_ROUNDS = 3
_MAX_SLOWDOWN = 12
_MAX_FAKE_SHARE = 0.1


class _ApplyCost(NamedTuple):
    seconds: float
    fake_share: float
    """The fake's part of all the CPU time."""


def rows() -> Iterator[Row]:
    if official := official_provider():
        yield from _rows_of(official)
    else:
        yield not_measured(_describe_work("the official provider"), f"at most {_MAX_SLOWDOWN}x")
    yield from _rows_of(BUILTIN)


def _describe_work(provider_name: str) -> str:
    return f"Plan and apply of {_LARGE} resources on {provider_name}, against {_SMALL}"


def _rows_of(provider: Provider) -> Iterator[Row]:
    large_costs = []
    small_costs = []
    for _ in range(_ROUNDS):
        large_costs.append(_apply(_LARGE, provider))
        small_costs.append(_apply(_SMALL, provider))
    large_seconds = median(cost.seconds for cost in large_costs)
    small_seconds = median(cost.seconds for cost in small_costs)
    yield at_most(_describe_work(str(provider)), large_seconds, small_seconds, limit=_MAX_SLOWDOWN)

    share = median(cost.fake_share for cost in large_costs)
    work = "The fake's share of all the CPU time in that"
    yield Row(work, f"{share:.1%}", f"under {_MAX_FAKE_SHARE:.0%}", met=share < _MAX_FAKE_SHARE)


def _apply(resource_count: int, provider: Provider) -> _ApplyCost:
    """Apply against a fake in a process of its own, so that its time can be told from the harness's."""
    with running(OURS) as fake:
        target = Target.from_environment(
            {
                "DATABRICKS_HOST": f"http://127.0.0.1:{fake.port}",
                "DATABRICKS_TOKEN": TOKEN,
                "DATABRICKS_WAREHOUSE_ID": Workspace().warehouses.default_id,
            }
        )
        variables = {"schemas": resource_count // _RESOURCES_PER_SCHEMA}
        with Tofu(MODULES / "large", target, variables=variables, provider=provider.binary or provider.kind) as tofu:
            harness_cpu_before = _harness_cpu_seconds()
            fake_cpu_before = fake.cpu_seconds()
            elapsed = seconds(lambda: tofu.apply(verify=False).expect(f"+{resource_count} ~0 -0"))
            harness_cpu = _harness_cpu_seconds() - harness_cpu_before
            fake_cpu = fake.cpu_seconds() - fake_cpu_before
    return _ApplyCost(elapsed, fake_share=fake_cpu / (fake_cpu + harness_cpu))


def _harness_cpu_seconds() -> float:
    """Return the CPU time of this process, which may hold the provider, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime

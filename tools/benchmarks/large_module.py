"""How an apply scales, and how much of it is the fake's work."""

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

_A_SCHEMA = 25
_ROUNDS = 3


class _Cost(NamedTuple):
    seconds: float
    fakes_share: float


def _cpu_here() -> float:
    """Of this process, which may hold the provider, and of the tofus and providers that have ended."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + ended.ru_utime + ended.ru_stime


def _apply(resources: int, provider: Provider) -> _Cost:
    """The fake is a process of its own, so that its time can be told from the harness's."""
    with running(OURS) as fake:
        settings = {"HOST": f"http://127.0.0.1:{fake.port}", "TOKEN": TOKEN}
        settings["WAREHOUSE_ID"] = Workspace().warehouses.default_id
        target = Target.from_environment({f"DATABRICKS_{name}": value for name, value in settings.items()})
        variables = {"schemas": resources // _A_SCHEMA}
        with Tofu(MODULES / "large", target, variables=variables, provider=provider.binary or provider.kind) as module:
            others, own = _cpu_here(), fake.cpu_seconds()
            took = seconds(lambda: module.apply(verify=False).expect(f"+{resources} ~0 -0"))
            others, own = _cpu_here() - others, fake.cpu_seconds() - own
    return _Cost(took, own / (own + others))


def _rows_of(provider: Provider) -> Iterator[Row]:
    large, small = zip(*((_apply(750, provider), _apply(75, provider)) for _ in range(_ROUNDS)), strict=True)
    times = (median(cost.seconds for cost in costs) for costs in (large, small))
    yield at_most(f"Plan and apply of 750 resources on {provider}, against 75", next(times), next(times), 12)
    share = median(cost.fakes_share for cost in large)
    yield Row("The fake's share of all the CPU time in that", f"{share:.1%}", "under 10%", share < 0.1)


def rows() -> Iterator[Row]:
    if official := official_provider():
        yield from _rows_of(official)
    else:
        yield not_measured("Plan and apply of 750 resources on the official provider, against 75", "at most 12x")
    yield from _rows_of(BUILTIN)

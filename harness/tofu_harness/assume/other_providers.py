"""This module decides what the stand-in serves, and takes the provisioners out."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from fake_databricks import SetupError
from tofu_harness.assume.caller import invent_callers
from tofu_harness.assume.folder import Providers
from tofu_harness.assume.slips import is_slip
from tofu_harness.module import guards, obstacles
from tofu_harness.module.configuration import DATABRICKS, REMOTE_STATE
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.stand_in.catalog import REMOTE_STATE_SOURCE


class Lifted(NamedTuple):
    """These are the guards that the user has lifted. What they cover really runs."""

    providers: Collection[str]
    provisioners: bool

    def runs(self, name: str) -> bool:
        return name != REMOTE_STATE and obstacles.is_allowed(name, self.providers)


def invent_providers(copy: WorkingCopy, written: Providers, lifted: Lifted) -> Providers:
    """Returns what a copy needs beyond `written`."""
    modules = copy.modules.values()
    used = {source for module in modules for source in module.providers_in_use() & module.providers().keys()}
    if any(use.type.name == REMOTE_STATE for module in modules for use in module.provider_uses()):
        used.add(REMOTE_STATE)
    has_provisioners = any(any(obstacles.provisioners_in(module)) for module in modules)
    are_provisioners_settled = written.leave_out_provisioners or lifted.provisioners
    return Providers(
        stand_in=tuple(sorted(name for name in used - {DATABRICKS, *written.stand_in} if not lifted.runs(name))),
        callers=invent_callers(copy, written.callers),
        leave_out_provisioners=has_provisioners and not are_provisioners_settled,
    )


def sources_to_stand_in_for(copy: WorkingCopy, names: Iterable[str], lifted: Lifted) -> set[str]:
    """A misspelt type, such as `databrick_job`, is refused. It would pass as that of another provider."""
    sources = {REMOTE_STATE_SOURCE if name == REMOTE_STATE else name for name in names if not lifted.runs(name)}
    for module in copy.modules.values():
        for use in module.provider_uses():
            prefix = use.type.name.partition("_")[0]
            if use.provider in sources and (prefix == "databricks" or is_slip(prefix, "databricks")):
                raise SetupError(
                    f"{module.shown}: {'.'.join(use.declaration.labels)} would need the provider {use.provider}. "
                    f"That looks like a slip for {DATABRICKS}, so nothing stands in for it"
                )
    return sources


def take_out_provisioners(copy: WorkingCopy) -> list[str]:
    """Returns a few words on each."""
    taken_out = []
    for module in copy.modules.values():
        taken_out += [f"{kind} of {owner}, in {module.shown}" for owner, kind in obstacles.provisioners_in(module)]
        guards.remove_provisioners(module)
    return taken_out

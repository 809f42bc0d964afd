"""This module is the last step of a check: it destroys the deployment, and looks for what is left of it."""

from collections.abc import Set

from fake_databricks import FakeDatabricks
from tofu_harness.check.inventory import Inventory
from tofu_harness.check.leftovers import InventoryItem, held_by
from tofu_harness.check.report import Step
from tofu_harness.driver.tofu import Tofu
from tofu_harness.errors import CheckFailed


def destroy(
    step: Step,
    module: Tofu,
    fake: FakeDatabricks,
    inventory: Inventory,
    made_by_builds: Set[InventoryItem],
    forgotten: Set[InventoryItem],
    *,
    refresh: bool,
) -> None:
    state = module.state_file.resources(but_not=module.assuming.stood_in)
    in_state = {item for resource in state.values() for item in held_by(resource)}
    unseen = inventory.cannot_find(state)
    # A table that a build made would keep its schema from being destroyed.
    dropped = fake.account.drop_securables(made_by_builds - in_state)
    step.details += [f"dropped first, as a build made it: {name}" for name in dropped]
    if in_the_way := _in_the_way(forgotten, in_state):
        dropped = fake.account.drop_securables(in_the_way)
        step.details += [f"dropped first, as a `removed` block left it: {name}" for name in dropped]
        refresh = True  # Grants and tags have gone with them.
    module.destroy(refresh=refresh)

    survivors = [*module.state_file.resources(), *inventory.survivors(state)]
    if survivors:
        raise CheckFailed("\n".join(["these outlived the destroy:", *sorted(survivors)]))

    unseen_types = sorted({resource.type for resource in unseen})
    if unseen:
        step.summary = f"-{len(state)}: {len(state) - len(unseen)} gone, {len(unseen)} not looked for"
        step.details.append(f"destroyed by tofu, but not looked for in the fake: {', '.join(unseen_types)}")
    else:
        step.summary = f"-{len(state)}, all gone"
    leftovers = sorted(" ".join(item) for item in inventory.leftovers(module.assuming.added) - forgotten)
    outermost = [name for name in leftovers if name.rpartition("/")[0] not in leftovers]
    step.details += [f"left behind, and never in the state: {name}" for name in outermost]
    step.data = {"leftovers": leftovers, "not_looked_for": unseen_types}


def _in_the_way(forgotten: Set[InventoryItem], in_state: Set[InventoryItem]) -> list[InventoryItem]:
    """Gives what has left the state, and would keep a schema or a catalog of the state from being destroyed."""
    containers = {name for kind, name in in_state if kind in ("catalog", "schema")}
    return [(kind, name) for kind, name in forgotten - in_state if name.rpartition(".")[0] in containers]

"""A folder of products, and the order that their lineage gives them."""

import os
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from fake_databricks.core.errors import SetupError
from tofu_harness.contract.model import Contract
from tofu_harness.contract.reader import contract_file, load_contract

Estate = Mapping[str, Contract]


def contracts_below(folder: Path) -> list[Path]:
    found = []
    for parent, children, _ in os.walk(folder):
        path = contract_file(parent)
        found += [path] if path else []
        children[:] = [] if path else sorted(name for name in children if not name.startswith("."))
    return found


def load_estate(paths: Collection[Path], env: str | None = None) -> Estate:
    estate: dict[str, Contract] = {}
    owners: dict[str, Path] = {}
    for contract in (load_contract(path, env) for path in paths):
        for owned in (f"the id {contract.id}", *(f"the schema {each.schema_name}" for each in contract.exposes)):
            if owners.setdefault(owned, contract.path) != contract.path:
                raise SetupError(f"{owners[owned]} and {contract.path} both have {owned}, which one product must own")
        estate[contract.id] = contract
    levels(estate)
    return estate


def levels(estate: Estate) -> list[list[str]]:
    """What a product consumes from outside the estate is taken as it is."""
    graph = TopologicalSorter({name: [up for up in each.consumes if up in estate] for name, each in estate.items()})
    try:
        graph.prepare()
    except CycleError as error:
        raise SetupError(f"the products consume each other in a cycle: {' -> '.join(error.args[1])}") from None
    found = []
    while ready := graph.get_ready():
        found.append(sorted(ready))
        graph.done(*ready)
    return found


def with_consumers(estate: Estate, products: Collection[str]) -> Estate:
    for name in products:
        if name not in estate:
            raise SetupError(f"--product {name}: no such product; there are {', '.join(sorted(estate))}")
    chosen = set(products)
    for level in levels(estate):
        chosen |= {name for name in level if chosen & set(estate[name].consumes)}
    return {name: contract for name, contract in estate.items() if name in chosen}

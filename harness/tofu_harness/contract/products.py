"""This module reads a folder of data products, and orders them by what each consumes from the others."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from fake_databricks.core.errors import SetupError
from tofu_harness.contract.model import Contract
from tofu_harness.contract.reader import contract_file, load_contract


@dataclass(frozen=True)
class ProductSet:
    """A product set holds the contracts that one command deploys together."""

    contracts: Mapping[str, Contract]
    """The contracts, by product id."""

    def levels(self) -> list[list[str]]:
        """Returns the product ids in levels. A product consumes only from the levels before its own.

        A consumed product that is not in the set is taken to be ready.
        """
        graph: TopologicalSorter[str] = TopologicalSorter()
        for product_id, contract in self.contracts.items():
            consumed_ids = [consumed for consumed in contract.consumes if consumed in self.contracts]
            graph.add(product_id, *consumed_ids)
        try:
            graph.prepare()
        except CycleError as error:
            cycle = " -> ".join(error.args[1])
            raise SetupError(f"the products consume each other in a cycle: {cycle}") from None
        levels = []
        while ready := graph.get_ready():
            levels.append(sorted(ready))
            graph.done(*ready)
        return levels

    def narrowed_to(self, product_ids: Collection[str]) -> "ProductSet":
        """Returns the set of these products and of all that consume them, directly or through others."""
        for product_id in product_ids:
            if product_id not in self.contracts:
                known_ids = ", ".join(sorted(self.contracts))
                raise SetupError(f"--product {product_id}: no such product; there are {known_ids}")
        chosen = set(product_ids)
        for level in self.levels():
            for product_id in level:
                if chosen.intersection(self.contracts[product_id].consumes):
                    chosen.add(product_id)
        return ProductSet({contract.id: contract for contract in self.contracts.values() if contract.id in chosen})


def contracts_below(folder: Path) -> list[Path]:
    """Returns the contract files below a folder. Hidden folders, and those inside a product's own, are not searched."""
    paths = []
    for parent, subfolders, _ in os.walk(folder):
        if path := contract_file(parent):
            paths.append(path)
            subfolders.clear()
        else:
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
    return paths


def load_products(paths: Collection[Path], env: str | None = None) -> ProductSet:
    """Reads the contracts. Two that share an id or a schema are refused, and so is a cycle."""
    contracts: dict[str, Contract] = {}
    first_claimed_by: dict[str, Path] = {}
    for path in paths:
        contract = load_contract(path, env)
        claims = [f"the id {contract.id}"]
        claims += [f"the schema {expose.schema_name}" for expose in contract.exposes]
        for claim in claims:
            owner = first_claimed_by.setdefault(claim, contract.path)
            if owner != contract.path:
                raise SetupError(f"{owner} and {contract.path} both have {claim}, which one product must own")
        contracts[contract.id] = contract
    products = ProductSet(contracts)
    products.levels()  # This raises on a cycle, before anything is planned.
    return products

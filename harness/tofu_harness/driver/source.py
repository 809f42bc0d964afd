"""This module reads what a PATH names: a module's folder, or a contract."""

import os
from pathlib import Path
from typing import NamedTuple

from tofu_harness.contract import residency
from tofu_harness.contract.model import Contract
from tofu_harness.contract.module import compile_contract
from tofu_harness.contract.reader import contract_file, load_contract
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.provider_blocks import named_cloud
from tofu_harness.module.working_copy import module_folder
from tofu_harness.tofu import capabilities
from tofu_harness.tofu.toolchain import Tool

Source = str | os.PathLike[str] | Contract


def read_source(source: Source) -> Contract | Path:
    """A contract that is given by its path must pass its residency rules. One that is given as a value is trusted."""
    if isinstance(source, Contract):
        return source
    if not contract_file(source):
        return module_folder(source)
    contract = load_contract(source)
    residency.enforce(contract)
    return contract


class Outline(NamedTuple):
    """An outline is what a command needs to know of a PATH before anything starts."""

    variables: set[str]
    cloud: str | None = None
    """The root module's provider blocks plainly name this cloud."""


def read_outline(path: Path, tool: Tool) -> Outline:
    if contract_file(path):
        load_contract(path)
        return Outline({"warehouse_id"})
    module = Configuration(module_folder(path), path, reads_tofu_files=capabilities.reads_tofu_files(tool))
    return Outline(module.variables(), named_cloud(module))


def write_module(contract: Contract, folder: Path) -> Path:
    for name, content in compile_contract(contract).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder.resolve()

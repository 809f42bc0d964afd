"""This module compiles a contract to the files of an OpenTofu module."""

import json
from collections.abc import Iterator

from fake_databricks.core.json_objects import Json
from tofu_harness.contract.blocks import CompiledBlock
from tofu_harness.contract.build_blocks import build_blocks, path_in_module
from tofu_harness.contract.catalog_blocks import schema_blocks, table_blocks
from tofu_harness.contract.model import Contract, Expose
from tofu_harness.module.configuration import DATABRICKS


def compile_contract(contract: Contract) -> dict[str, bytes]:
    """Returns the module's files by relative path: `main.tf.json`, and the dbt project of each build."""
    configuration: Json = {
        "terraform": {"required_providers": {"databricks": {"source": DATABRICKS}}},
        "variable": {"warehouse_id": {"type": "string"}},
    }
    # Several schemas or builds may yield the same data source. It has one address, so it is written once.
    for address, body in _blocks(contract):
        blocks_by_type = configuration.setdefault(address.mode, {})
        blocks_by_label = blocks_by_type.setdefault(address.type, {})
        blocks_by_label[address.label] = body

    files = {"main.tf.json": json.dumps(configuration, indent=2, sort_keys=True).encode() + b"\n"}
    for build in contract.builds:
        for file_name, content in build.files.items():
            files[path_in_module(build, file_name)] = content
    return files


def _blocks(contract: Contract) -> Iterator[CompiledBlock]:
    exposes_by_schema: dict[str, list[Expose]] = {}
    for expose in contract.exposes:
        exposes_by_schema.setdefault(expose.schema_name, []).append(expose)
        is_built = any(expose in build.outputs for build in contract.builds)
        yield from table_blocks(expose, is_built=is_built)
    for exposes in exposes_by_schema.values():
        yield from schema_blocks(exposes)
    for build in contract.builds:
        yield from build_blocks(contract, build)

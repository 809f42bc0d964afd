"""This module lists the runtime versions and the node types that the workspace offers for a cluster."""

from typing import NamedTuple

from fake_databricks.core.json_objects import Json

_MB_PER_GB = 1024


class _Runtime(NamedTuple):
    version: str
    spark: str
    scala: str


class _Variant(NamedTuple):
    key_prefix: str
    name_suffix: str


_RUNTIMES = (
    _Runtime("14.3", spark="3.5.0", scala="2.12"),
    _Runtime("15.4", spark="3.5.0", scala="2.12"),
    _Runtime("16.4", spark="3.5.2", scala="2.12"),
    _Runtime("17.3", spark="4.0.0", scala="2.13"),
)
_VARIANTS = (
    _Variant("", ""),
    _Variant("photon-", " Photon"),
    _Variant("cpu-ml-", " ML"),
    _Variant("gpu-ml-", " ML GPU"),
)


def _spark_version(runtime: _Runtime, variant: _Variant) -> Json:
    contents = f"includes Apache Spark {runtime.spark}, Scala {runtime.scala}"
    return {
        "key": f"{runtime.version}.x-{variant.key_prefix}scala{runtime.scala}",
        "name": f"{runtime.version} LTS{variant.name_suffix} ({contents})",
    }


def _node_type(name: str, category: str, *, cores: int, memory_gb: int, gpus: int = 0) -> Json:
    return {
        "node_type_id": name,
        "instance_type_id": name,
        "description": name,
        "num_cores": cores,
        "memory_mb": memory_gb * _MB_PER_GB,
        "num_gpus": gpus,
        "category": category,
        "node_instance_type": {"instance_type_id": name, "local_disks": 1, "local_disk_size_gb": 75},
    }


SPARK_VERSIONS = [_spark_version(runtime, variant) for runtime in _RUNTIMES for variant in _VARIANTS]
NODE_TYPES = [
    _node_type("m5d.large", "General Purpose", cores=2, memory_gb=8),
    _node_type("m5d.2xlarge", "General Purpose", cores=8, memory_gb=32),
    _node_type("i3.xlarge", "Storage Optimized", cores=4, memory_gb=30),
    _node_type("r5d.xlarge", "Memory Optimized", cores=4, memory_gb=32),
    _node_type("g4dn.xlarge", "GPU Accelerated", cores=4, memory_gb=16, gpus=1),
]

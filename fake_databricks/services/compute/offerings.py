"""This module lists the runtime versions, the node types and the zones that a workspace offers for a cluster."""

from typing import NamedTuple

from fake_databricks.control.workspace_file import Cloud, Settings
from fake_databricks.core.documents import Field
from fake_databricks.core.errors import NotServed
from fake_databricks.core.json_objects import Json
from fake_databricks.core.operations import find_operation
from fake_databricks.core.typed_entries import document_of

_MODELS = {"node_types": "compute.NodeType", "spark_versions": "compute.SparkVersion"}
_MB_PER_GB = 1024
_GENERAL = "General Purpose"
_MEMORY = "Memory Optimized"
_COMPUTE = "Compute Optimized"
_STORAGE = "Storage Optimized"
_GPU = "GPU Accelerated"


class _Runtime(NamedTuple):
    version: str
    spark: str
    scala: str


class _Variant(NamedTuple):
    key_prefix: str
    name_suffix: str


class _Machine(NamedTuple):
    name: str
    category: str
    cores: int
    memory_gb: int
    disk_gb: int = 0
    """A machine with no local disk has 0."""
    gpus: int = 0
    is_arm: bool = False


_RUNTIMES = (
    _Runtime("9.1", spark="3.1.2", scala="2.12"),
    _Runtime("10.4", spark="3.2.1", scala="2.12"),
    _Runtime("11.3", spark="3.3.0", scala="2.12"),
    _Runtime("12.2", spark="3.3.2", scala="2.12"),
    _Runtime("13.3", spark="3.4.1", scala="2.12"),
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
    _Variant("aarch64-", " aarch64"),
    _Variant("aarch64-photon-", " Photon aarch64"),
)
_MACHINES: dict[Cloud, tuple[_Machine, ...]] = {
    # Clients pick the smallest machine that fits, and users' tests hold that pick. Add none below m5d.large.
    "aws": (
        _Machine("m5d.large", _GENERAL, cores=2, memory_gb=8, disk_gb=75),
        _Machine("m5d.2xlarge", _GENERAL, cores=8, memory_gb=32, disk_gb=300),
        _Machine("i3.xlarge", _STORAGE, cores=4, memory_gb=30, disk_gb=950),
        _Machine("r5d.xlarge", _MEMORY, cores=4, memory_gb=32, disk_gb=150),
        _Machine("g4dn.xlarge", _GPU, cores=4, memory_gb=16, disk_gb=125, gpus=1),
        _Machine("m4.xlarge", _GENERAL, cores=4, memory_gb=16),
        _Machine("m5.xlarge", _GENERAL, cores=4, memory_gb=16),
        _Machine("m5.2xlarge", _GENERAL, cores=8, memory_gb=32),
        _Machine("m5d.xlarge", _GENERAL, cores=4, memory_gb=16, disk_gb=150),
        _Machine("m5d.4xlarge", _GENERAL, cores=16, memory_gb=64, disk_gb=600),
        _Machine("m5d.8xlarge", _GENERAL, cores=32, memory_gb=128, disk_gb=1200),
        _Machine("m6i.xlarge", _GENERAL, cores=4, memory_gb=16),
        _Machine("m6g.xlarge", _GENERAL, cores=4, memory_gb=16, is_arm=True),
        _Machine("m6gd.xlarge", _GENERAL, cores=4, memory_gb=16, disk_gb=237, is_arm=True),
        _Machine("md-fleet.xlarge", _GENERAL, cores=4, memory_gb=16, disk_gb=150),
        _Machine("c5.2xlarge", _COMPUTE, cores=8, memory_gb=16),
        _Machine("c5d.2xlarge", _COMPUTE, cores=8, memory_gb=16, disk_gb=200),
        _Machine("r5.xlarge", _MEMORY, cores=4, memory_gb=32),
        _Machine("r5d.2xlarge", _MEMORY, cores=8, memory_gb=64, disk_gb=300),
        _Machine("r5d.4xlarge", _MEMORY, cores=16, memory_gb=128, disk_gb=600),
        _Machine("r6id.xlarge", _MEMORY, cores=4, memory_gb=32, disk_gb=237),
        _Machine("rd-fleet.xlarge", _MEMORY, cores=4, memory_gb=32, disk_gb=150),
        _Machine("i3.2xlarge", _STORAGE, cores=8, memory_gb=61, disk_gb=1900),
        _Machine("i3.4xlarge", _STORAGE, cores=16, memory_gb=122, disk_gb=3800),
        _Machine("i3en.xlarge", _STORAGE, cores=4, memory_gb=32, disk_gb=2500),
        _Machine("i4i.xlarge", _STORAGE, cores=4, memory_gb=32, disk_gb=937),
        _Machine("g5.xlarge", _GPU, cores=4, memory_gb=16, disk_gb=250, gpus=1),
        _Machine("g4dn.12xlarge", _GPU, cores=48, memory_gb=192, disk_gb=900, gpus=4),
    ),
    "azure": (
        _Machine("Standard_DS3_v2", _GENERAL, cores=4, memory_gb=14, disk_gb=28),
        _Machine("Standard_DS4_v2", _GENERAL, cores=8, memory_gb=28, disk_gb=56),
        _Machine("Standard_DS5_v2", _GENERAL, cores=16, memory_gb=56, disk_gb=112),
        _Machine("Standard_D4s_v3", _GENERAL, cores=4, memory_gb=16, disk_gb=32),
        _Machine("Standard_D8s_v3", _GENERAL, cores=8, memory_gb=32, disk_gb=64),
        _Machine("Standard_D4ds_v4", _GENERAL, cores=4, memory_gb=16, disk_gb=150),
        _Machine("Standard_D4ds_v5", _GENERAL, cores=4, memory_gb=16, disk_gb=150),
        _Machine("Standard_D4ads_v5", _GENERAL, cores=4, memory_gb=16, disk_gb=150),
        _Machine("Standard_D8ds_v5", _GENERAL, cores=8, memory_gb=32, disk_gb=300),
        _Machine("Standard_D16ds_v5", _GENERAL, cores=16, memory_gb=64, disk_gb=600),
        _Machine("Standard_D32ds_v5", _GENERAL, cores=32, memory_gb=128, disk_gb=1200),
        _Machine("Standard_D4pds_v6", _GENERAL, cores=4, memory_gb=16, disk_gb=220, is_arm=True),
        _Machine("Standard_F4s", _COMPUTE, cores=4, memory_gb=8, disk_gb=16),
        _Machine("Standard_F4s_v2", _COMPUTE, cores=4, memory_gb=8, disk_gb=32),
        _Machine("Standard_F8s_v2", _COMPUTE, cores=8, memory_gb=16, disk_gb=64),
        _Machine("Standard_DS12_v2", _MEMORY, cores=4, memory_gb=28, disk_gb=56),
        _Machine("Standard_E4ds_v4", _MEMORY, cores=4, memory_gb=32, disk_gb=150),
        _Machine("Standard_E4ds_v5", _MEMORY, cores=4, memory_gb=32, disk_gb=150),
        _Machine("Standard_E8ds_v4", _MEMORY, cores=8, memory_gb=64, disk_gb=300),
        _Machine("Standard_E8ds_v5", _MEMORY, cores=8, memory_gb=64, disk_gb=300),
        _Machine("Standard_L8s_v3", _STORAGE, cores=8, memory_gb=64, disk_gb=1920),
        _Machine("Standard_NC4as_T4_v3", _GPU, cores=4, memory_gb=28, disk_gb=180, gpus=1),
        _Machine("Standard_NC6s_v3", _GPU, cores=6, memory_gb=112, disk_gb=736, gpus=1),
    ),
    "gcp": (
        _Machine("n1-standard-4", _GENERAL, cores=4, memory_gb=15, disk_gb=375),
        _Machine("n1-standard-8", _GENERAL, cores=8, memory_gb=30, disk_gb=375),
        _Machine("n2-standard-4", _GENERAL, cores=4, memory_gb=16, disk_gb=375),
        _Machine("n2-standard-8", _GENERAL, cores=8, memory_gb=32, disk_gb=375),
        _Machine("n2-standard-16", _GENERAL, cores=16, memory_gb=64, disk_gb=750),
        _Machine("n2-standard-32", _GENERAL, cores=32, memory_gb=128, disk_gb=1500),
        _Machine("n2d-standard-4", _GENERAL, cores=4, memory_gb=16, disk_gb=375),
        _Machine("e2-standard-4", _GENERAL, cores=4, memory_gb=16),
        _Machine("c2-standard-4", _COMPUTE, cores=4, memory_gb=16, disk_gb=375),
        _Machine("n1-highmem-4", _MEMORY, cores=4, memory_gb=26, disk_gb=375),
        _Machine("n2-highmem-4", _MEMORY, cores=4, memory_gb=32, disk_gb=375),
        _Machine("n2-highmem-8", _MEMORY, cores=8, memory_gb=64, disk_gb=375),
        _Machine("g2-standard-4", _GPU, cores=4, memory_gb=16, disk_gb=375, gpus=1),
        _Machine("a2-highgpu-1g", _GPU, cores=12, memory_gb=85, disk_gb=375, gpus=1),
    ),
}
_ZONE_SUFFIXES: dict[Cloud, tuple[str, ...]] = {"aws": ("a", "b", "c"), "gcp": ("-a", "-b", "-c")}


def spark_versions(settings: Settings) -> list[Json]:
    usual = [_spark_version(runtime, variant) for runtime in _RUNTIMES for variant in _VARIANTS]
    named = [{"name": entry["key"]} | entry for entry in existing(settings, "spark_versions")]
    return _merged(usual, named, "key")


def automatic_runtime(alias: str) -> str:
    """Gives the runtime that a policy means by `auto:latest-lts`, `auto:prev-major-ml` and their like."""
    runtime = _RUNTIMES[-2] if "prev-" in alias else _RUNTIMES[-1]
    return _key_of(runtime, "cpu-ml-" if alias.endswith("-ml") else "")


def node_types(settings: Settings) -> list[Json]:
    usual = [_node_type(machine) for machine in _MACHINES[settings.cloud]]
    return _merged(usual, existing(settings, "node_types"), "node_type_id")


def existing(settings: Settings, service: str) -> list[Json]:
    """Gives the `node_types` or the `spark_versions` that the workspace file adds."""
    return [typed(service, entry) for entry in settings.existing.get(service, ())]


def typed(service: str, entry: Field) -> Json:
    """Gives an entry of the workspace file, whose scalars are all text, the API's types."""
    return document_of(entry, find_operation("clusters.get"), _MODELS[service])


def is_listed(settings: Settings, service: str, id_field: str, name: str) -> bool:
    return any(entry[id_field].text() == name for entry in settings.existing.get(service, ()))


def _merged(usual: list[Json], added: list[Json], id_field: str) -> list[Json]:
    entries = {entry[id_field]: entry for entry in usual}
    for entry in added:
        key = entry[id_field]
        entries[key] = entries.get(key, {}) | entry
    return list(entries.values())


def zones(cloud: Cloud, region: str) -> list[str]:
    if cloud not in _ZONE_SUFFIXES:
        raise NotServed(f"the list of zones on {cloud}")
    return [region + suffix for suffix in _ZONE_SUFFIXES[cloud]]


def _key_of(runtime: _Runtime, key_prefix: str) -> str:
    return f"{runtime.version}.x-{key_prefix}scala{runtime.scala}"


def _spark_version(runtime: _Runtime, variant: _Variant) -> Json:
    contents = f"includes Apache Spark {runtime.spark}, Scala {runtime.scala}"
    return {
        "key": _key_of(runtime, variant.key_prefix),
        "name": f"{runtime.version} LTS{variant.name_suffix} ({contents})",
    }


def _node_type(machine: _Machine) -> Json:
    has_disk = machine.disk_gb > 0
    runs_photon = has_disk and not machine.gpus and machine.category != _COMPUTE
    return {
        "node_type_id": machine.name,
        "instance_type_id": machine.name,
        "description": machine.name,
        "num_cores": machine.cores,
        "memory_mb": machine.memory_gb * _MB_PER_GB,
        "num_gpus": machine.gpus,
        "category": machine.category,
        "is_graviton": machine.is_arm,
        "is_io_cache_enabled": machine.category == _STORAGE,
        "photon_driver_capable": runs_photon,
        "photon_worker_capable": runs_photon,
        "support_port_forwarding": True,
        "node_instance_type": {
            "instance_type_id": machine.name,
            "local_disks": 1 if has_disk else 0,
            "local_disk_size_gb": machine.disk_gb,
        },
    }

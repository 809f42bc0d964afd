"""This tool writes `fake_databricks/core/declared.jsonl`, and adds the table of any service that has none yet."""

import json
import pkgutil
import re
from collections.abc import Iterator
from importlib import import_module

import operation_tables
from fake_databricks import declarations
from fake_databricks.core.declared import INDEX_FILE, IndexEntry
from fake_databricks.core.operations import service_names
from fake_databricks.resources.binding import bindings_of, paths_of
from fake_databricks.resources.declaration import Resource, Service
from fake_databricks.resources.registry import declarations_in

_FROM_FIRST_PLACEHOLDER = re.compile(r"\{(?!account_id\}).*")


def all_declarations() -> Iterator[tuple[str, Service]]:
    """Gives each declaration with the name of its module."""
    for module in pkgutil.walk_packages(declarations.__path__, f"{declarations.__name__}."):
        for service in declarations_in(import_module(module.name)):
            yield module.name, service


def render() -> str:
    entries = sorted(_entry_for(module, service) for module, service in all_declarations())
    lines = [json.dumps({name: value for name, value in entry._asdict().items() if value}) for entry in entries]
    return "\n".join(lines) + "\n"


def _entry_for(module: str, service: Service) -> IndexEntry:
    entry = IndexEntry(service.name, module, _prefixes_of(service))
    if not isinstance(service, Resource):
        return entry
    return entry._replace(
        inventory_kind=service.inventory_kind,
        terraform=service.terraform,
        permissions_path=service.permissions.path if service.permissions else "",
        is_long_running=bool(service.on_create or service.on_update),
    )


def _prefixes_of(service: Service) -> list[str]:
    paths = [path for binding in bindings_of(service) for path in paths_of(service, binding.operation)]
    prefixes = {_FROM_FIRST_PLACEHOLDER.sub("", path) for path in paths}
    return sorted(prefix for prefix in prefixes if not prefix.startswith(tuple(prefixes - {prefix})))


if __name__ == "__main__":
    for _, declaration in all_declarations():
        if declaration.sdk not in service_names():
            operation_tables.write(declaration.sdk)
    INDEX_FILE.write_text(render())

"""This module finds the variables that keep a module from making anything while they are empty or off."""

from collections.abc import Collection, Iterator

from tofu_harness.module.configuration import DATABRICKS, Configuration
from tofu_harness.module.expressions import Body
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.usage.tracing import Trace


def needed_to_make_anything(copy: WorkingCopy, whole: Trace, idle: Collection[str]) -> set[str]:
    """Returns the idle variables that Databricks resources repeat over, if no such resource is made without them."""
    needed: set[str] = set()
    for blocks in _resources_with_their_calls(copy) if idle else ():
        sources = _variables_repeated_over(copy, Trace(copy, like=whole), blocks).intersection(idle)
        if not sources:
            return set()
        needed |= sources
    return needed


def needed_to_assign(copy: WorkingCopy, whole: Trace, idle: Collection[str]) -> set[str]:
    """Returns the idle variables that keep a module's new metastore from every workspace, if the module works in it."""
    resources = [(module, body) for module in copy.modules.values() for body in module.bodies("resource", 2)]
    if not {"databricks_metastore", "databricks_metastore_data_access"} <= {body.labels[0] for _, body in resources}:
        return set()
    assignments = [(module, body) for module, body in resources if body.labels[0] == "databricks_metastore_assignment"]
    return _variables_repeated_over(copy, Trace(copy, like=whole), assignments).intersection(idle)


def _resources_with_their_calls(copy: WorkingCopy) -> Iterator[list[tuple[Configuration, Body]]]:
    """Yields each Databricks resource's block, with the blocks that call its module."""
    calls = copy.calls()
    for module in copy.modules.values():
        of_calls = [(call.parent, body) for call in calls if call.child is module for body in call.bodies]
        ours = {use.declaration.labels for use in module.provider_uses() if use.provider == DATABRICKS}
        for resource in module.bodies("resource", 2):
            if resource.labels in ours:
                yield [(module, resource), *of_calls]


def _variables_repeated_over(copy: WorkingCopy, trace: Trace, blocks: list[tuple[Configuration, Body]]) -> set[str]:
    """A block may repeat over the objects of another, which repeats in turn."""
    followed: set[int] = set()
    while blocks:
        for module, body in blocks:
            followed.add(id(body))
            for repeat in filter(None, (body.value("count"), body.value("for_each"))):
                trace.read_one(module, repeat)
        blocks = [(module, body) for module, body in _blocks_read(copy, trace) if id(body) not in followed]
    return set(trace.variables)


def _blocks_read(copy: WorkingCopy, trace: Trace) -> Iterator[tuple[Configuration, Body]]:
    for module in copy.modules.values():
        names = trace.names_in(module)
        for mode, by_type in (("resource", names), ("data", names.at("data"))):
            for body in module.bodies(mode, 2) if by_type.fields else ():
                type_name, name = body.labels
                if name in by_type.at(type_name).fields:
                    yield module, body

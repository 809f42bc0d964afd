"""This module reads which provider blocks a module leaves to its caller, and what each block is used for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from tofu_harness.module.configuration import Configuration, TypeName
from tofu_harness.module.expressions import Expression, ListOf, ObjectOf, dotted
from tofu_harness.module.working_copy import ModuleCall, WorkingCopy


def written_references(module: Configuration) -> set[str]:
    """Returns the names of its provider blocks, such as `aws` or `databricks.prod`."""
    blocks = module.blocks("provider", 1)
    return {".".join(str(name) for name in (block.labels[0], block.value("alias")) if name) for block in blocks}


def declared_aliases(module: Configuration) -> list[str]:
    """Returns all its `configuration_aliases`."""
    aliases: list[str] = []
    for settings in module.bodies("terraform"):
        for requirements in settings.nested("required_providers"):
            for requirement in requirements.arguments.values():
                listed = _entries(requirement.value).get("configuration_aliases")
                aliases += map(dotted, listed.items) if isinstance(listed, ListOf) else ()
    return aliases


def missing_aliases(copy: WorkingCopy) -> list[str]:
    """Returns the aliases for which the root module has no block.

    One that is not declared counts only in a module that has no block of that provider. Elsewhere it is a slip.
    """
    root = copy.root
    written = written_references(root)
    declared = declared_aliases(root)
    provided = {reference.partition(".")[0] for reference in (*written, *declared)}
    used = [use.reference for use in root.provider_uses()]
    used += [outer for call in copy.calls() if call.parent is root for outer in _passed(call).values()]
    undeclared = [reference for reference in used if reference.partition(".")[0] not in provided]
    return [each for each in dict.fromkeys([*declared, *undeclared]) if "." in each and each not in written]


def types_by_reference(copy: WorkingCopy) -> Mapping[str, set[TypeName]]:
    """Returns the types that each of the root module's provider blocks serves, in the children too."""
    calls = copy.calls()
    known: dict[Path, dict[str, set[TypeName]]] = {}

    def types_in(module: Configuration) -> dict[str, set[TypeName]]:
        if module.folder not in known:
            types = known[module.folder] = defaultdict(set)
            for use in module.provider_uses():
                types[use.reference].add(use.type)
            for call in calls:
                if call.parent is module:
                    for reference, served in list(_inherited(call, types_in(call.child))):
                        types[reference] |= served
        return known[module.folder]

    return dict(types_in(copy.root))


def _inherited(call: ModuleCall, types: Mapping[str, set[TypeName]]) -> Iterator[tuple[str, set[TypeName]]]:
    passed = _passed(call)
    own = written_references(call.child)
    for reference, served in types.items():
        if reference in passed:
            yield passed[reference], served
        elif reference not in own and "." not in reference:
            yield reference, served


def _passed(call: ModuleCall) -> dict[str, str]:
    """Returns the parent's reference for each of the child's."""
    passed = [_entries(body.value("providers")) for body in call.bodies]
    return {inner: dotted(outer) for entries in passed for inner, outer in entries.items()}


def _entries(written: Expression | None) -> dict[str, Expression]:
    return {dotted(key): value for key, value in written.entries} if isinstance(written, ObjectOf) else {}

"""This module fits the copy of a module to the stand-in. Every line stays where it was."""

from collections.abc import Collection, Iterator

from tofu_harness.module.configuration import REMOTE_STATE, Configuration, Declaration, ProviderUse
from tofu_harness.module.expressions import Attribute, Expression, FunctionCall, Index, Name, dotted
from tofu_harness.module.guards import META_ARGUMENTS
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.overrides import requirements_text
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.stand_in.catalog import (
    ADDRESS,
    REMOTE_STATE_SOURCE,
    address_of,
    is_stood_in,
    stood_in_bodies,
)
from tofu_harness.usage.tracing import locals_of

KEY_MARK = "|"
"""This stands between a block's address and an instance's key."""
_OVERRIDE_FILE = "tofu_harness_stand_in_override.tf"
_CALL = "tofu_harness_call"
"""This variable tells a child module which of its instances it is, so that each always gets the same values."""
_CALL_FILE = f"{_CALL}.tf"


def hand_to_stand_in(copy: WorkingCopy, sources: Collection[str]) -> None:
    """The blocks of these providers lose all that they say, and their versions no longer count."""
    children = [module for module in copy.modules.values() if module is not copy.root]
    names_calls = any(any(stood_in_bodies(child, sources)) for child in children)
    for module in copy.modules.values():
        call = '""'
        if names_calls and module is not copy.root:
            module.add_file(_CALL_FILE, f'variable "{_CALL}" {{\n  default = ""\n}}\n')
            call = f"var.{_CALL}"
        _empty_provider_blocks(module, sources)
        text = _rewrite_uses(module, sources, call)
        if names_calls:
            text += "".join(_call_overrides(module, call))
        if text:
            module.add_file(_OVERRIDE_FILE, text)


def _empty_provider_blocks(module: Configuration, sources: Collection[str]) -> None:
    for block in module.blocks("provider", 1):
        if module.source_of(block.labels[0]) in sources:
            for name in set(block.names()) - META_ARGUMENTS:
                block.remove(name)
    for settings in module.blocks("terraform"):
        for meta in settings.blocks("provider_meta", 1):
            if module.source_of(meta.labels[0]) in sources:
                meta.erase()


def _rewrite_uses(module: Configuration, sources: Collection[str], call: str) -> str:
    """Returns the overrides that the module then needs. `call` is the expression that names its instance."""
    if REMOTE_STATE_SOURCE in sources:
        _leave_out_checks_of_remote_state(module)
    uses = [use for use in module.provider_uses() if is_stood_in(use.type.name, use.provider, sources)]
    for use in uses:
        for block in use.declaration.blocks:
            block.nested_blocks_to_arguments()
    requirements = {name: module.source_of(name) for name in module.local_names_of(sources)}
    return requirements_text(module, requirements) + "".join(_overrides(module, uses, call))


def _leave_out_checks_of_remote_state(module: Configuration) -> None:
    """No override reaches into a `check` block, so its remote state would really be read."""
    for check in module.blocks("check", 1):
        if any(block.labels[0] == REMOTE_STATE for block in check.blocks("data", 2)):
            check.erase()


def let_filters_pass(module: Configuration, sources: Collection[str], overridden: Collection[str]) -> None:
    """A module picks from a looked-up list by values that we cannot foresee, and counts on finding one."""
    looked_up = {address_of(mode, body): body for mode, body in stood_in_bodies(module, sources) if mode == "data"}

    def is_invented(collection: Expression) -> bool:
        *block, attribute = dotted(_origin(collection, locals_of(module))).split(".")[:4]
        body = looked_up.get(".".join(block))
        keys = (".".join([*block, attribute]), ".".join([*block[:2], attribute]))
        return body is not None and attribute not in body.arguments and not any(key in overridden for key in keys)

    for file in module.files.values() if looked_up else ():
        file.let_filters_pass(is_invented)


def _origin(expression: Expression, locals_: dict[str, Expression]) -> Expression:
    """Looks through locals, and through the functions that pass their first argument on."""
    match expression:
        case Attribute(Name("local"), name) if name in locals_:
            return _origin(locals_.pop(name), locals_)
        case FunctionCall("try" | "coalesce" | "tolist" | "toset" | "jsondecode", (first, *_)):
            return _origin(first, locals_)
        case Attribute(of, name):
            return Attribute(_origin(of, locals_), name)
        case Index(of, _):
            return _origin(of, locals_)
    return expression


def _overrides(module: Configuration, uses: list[ProviderUse], call: str) -> Iterator[str]:
    """Tofu lets no file override what stands in a `check` block."""
    in_checks = {block.labels for check in module.blocks("check", 1) for block in check.blocks("data", 2)}
    for use in uses:
        mode = use.type.mode
        labels = use.declaration.labels
        if mode not in ("resource", "data") or (mode == "data" and labels in in_checks):
            continue
        address = ".".join(labels if mode == "resource" else (mode, *labels))
        yield f"{mode} {' '.join(map(to_hcl, labels))} {{\n"
        parts = [to_hcl(address + KEY_MARK), call, _instance_key(use.declaration)]
        yield f'  {ADDRESS} = join("", [{", ".join(parts)}])\n'
        if use.type.name == REMOTE_STATE:
            yield f"  provider = {REMOTE_STATE_SOURCE.partition('/')[2]}\n"
        yield "}\n"


def _call_overrides(module: Configuration, call: str) -> Iterator[str]:
    for declaration in module.module_calls():
        name = declaration.labels[0]
        parts = [call, to_hcl(name), _instance_key(declaration), '""']
        yield f'module {to_hcl(name)} {{\n  {_CALL} = join("/", [{", ".join(parts)}])\n}}\n'


def _instance_key(declaration: Declaration) -> str:
    if declaration.value("for_each") is not None:
        return "each.key"
    return "count.index" if declaration.value("count") is not None else '""'

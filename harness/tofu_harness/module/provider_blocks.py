"""This module keeps what a Databricks provider block says about its host, in a form that cannot lead to that host.

Only tofu can work out a host that is an expression. So `host = var.url` becomes `harness_host = ["2", var.url]`, where
2 is the block's number. No provider has such an argument: the harness takes it out again on the way to the provider,
and puts one of the fake's hosts in its place. A provider that got it in any other way would refuse the block.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tofu_harness.module.block import Block
from tofu_harness.module.configuration import DATABRICKS, Configuration, Declaration
from tofu_harness.module.host_names import cloud_of, host_name, is_account_host

PREFIX = "harness_"
NAMING_ARGUMENTS = ("host", "azure_workspace_resource_id", "profile", "account_id", "workspace_id")
"""These arguments say where a block leads. None of them is a credential."""

ACCOUNT_WORD = re.compile(r"(?<!service)(?<!service.)account(?!ing)|acct|mws", re.IGNORECASE)
_WAREHOUSE_VARIABLE = re.compile(r"\bvar\.warehouse_id\b")
ONLY_ON_AN_ACCOUNT = re.compile(r"databricks_(mws_|account_).*")
ALSO_ON_AN_ACCOUNT = re.compile(
    r"databricks_(group|user|service_principal|metastore|storage_credential|access_control_rule_set|budget).*"
)


class ProviderBlock(NamedTuple):
    """A provider block is described here as far as the module's text shows it."""

    number: int | None
    """It is None if the block names nothing, and so takes its host from the environment."""
    arguments: Collection[str]
    """These are the naming arguments that it sets."""
    may_repeat: bool
    """Whether it may have several instances, through `for_each` or through several calls of its module."""
    host: str
    """This is the text of its host, which is `${...}` for an expression."""
    seems_account: bool
    """This decides for a block that turns out to have no host."""
    needs_the_warehouse: bool
    """Whether its resources use the root's variable `warehouse_id`, which names a warehouse of the first workspace."""

    @property
    def may_name_a_workspace(self) -> bool:
        if "workspace_id" in self.arguments or "azure_workspace_resource_id" in self.arguments:
            return True
        if self.host:
            return not is_account_host(host_name(self.host))
        return not self.seems_account


class Rank(NamedTuple):
    """Of all the blocks that want a workspace, the one with the lowest rank gets the first."""

    can_do_without_the_warehouse: bool
    place: int


class ProviderBlocks:
    """This numbers the Databricks provider blocks of one version, in the order in which they are written."""

    def __init__(self) -> None:
        self.blocks: list[ProviderBlock] = []
        """The root module's default block comes first, whether it is written or implied."""
        self._types: set[str] = set()

    def take_in(self, module: Configuration) -> None:
        """Notes a module's blocks, and renames their naming arguments. The root module must come first."""
        is_root = not self.blocks
        declarations = _by_reference(module)
        if is_root:
            default = next((reference for reference in declarations if "." not in reference), "databricks")
            declarations = {default: Declaration((default,), []), **declarations}
        self._types |= {use.type.name for use in module.provider_uses() if use.provider == DATABRICKS}
        for reference, declaration in declarations.items():
            uses = [use for use in module.provider_uses() if use.reference == reference]
            types = [use.type.name for use in uses]
            arguments = [name for name in NAMING_ARGUMENTS if declaration.value(name) is not None]
            block = ProviderBlock(
                number=len(self.blocks) if arguments else None,
                arguments=arguments,
                may_repeat=not is_root or declaration.value("for_each") is not None,
                host=str(declaration.value("host") or ""),
                seems_account=_seems_account(declaration, types, is_alone=is_root and len(declarations) == 1),
                needs_the_warehouse=is_root and any(_names_the_warehouse(use.declaration) for use in uses),
            )
            self.blocks.append(block)
            for part, name in _written_arguments(declaration):
                part.rename_and_tag(name, PREFIX, str(block.number))

    def rank_of(self, number: int | None) -> Rank:
        """`number` is None for all the blocks that name nothing."""
        place = self._place_of(number)
        alike = [block for block in self.blocks if self._place_of(block.number) == place]
        return Rank(can_do_without_the_warehouse=not any(block.needs_the_warehouse for block in alike), place=place)

    def _place_of(self, number: int | None) -> int:
        """Blocks that write their host alike share the place of the first of them, unless an id tells them apart."""
        if number is None:
            return 0 if self.blocks[0].number is None else len(self.blocks)
        block = self.blocks[number]
        if not block.host or "workspace_id" in block.arguments:
            return number
        return [each.host for each in self.blocks].index(block.host)

    @property
    def environment_is_account(self) -> bool:
        """A module that names no host at all, and makes what only an account has, expects an account's environment."""
        default = self.blocks[0]
        if default.number is not None:
            return False
        names_nothing = all(block.number is None for block in self.blocks)
        return default.seems_account or (names_nothing and any(map(ONLY_ON_AN_ACCOUNT.fullmatch, self._types)))

    @property
    def need_routing(self) -> bool:
        """Whether any block may lead elsewhere than the environment does."""
        return self.environment_is_account or any(block.number is not None for block in self.blocks)

    @property
    def are_several(self) -> bool:
        """Whether tofu may configure the provider in more than one way."""
        return len(self.blocks) > 1

    @property
    def may_name_several_workspaces(self) -> bool:
        candidates = [block for block in self.blocks if block.may_name_a_workspace]
        is_repeated = any(block.may_repeat for block in candidates)
        return self.need_routing and (len(candidates) > 1 or is_repeated)


def named_cloud(module: Configuration) -> str | None:
    """Returns the cloud of the first block whose text shows one."""
    for block in module.databricks_blocks():
        # An expression such as "https://adb-${var.id}.azuredatabricks.net" ends in a quote and a brace.
        if cloud := cloud_of(host_name(str(block.value("host") or "").strip('${"}'))):
            return cloud
    return None


def _by_reference(module: Configuration) -> dict[str, Declaration]:
    """Groups the blocks by what a resource calls them, such as `databricks.prod`. An override file adds to a group."""
    declarations: dict[str, Declaration] = {}
    for block in module.databricks_blocks():
        reference = block.labels[0]
        if alias := block.value("alias"):
            reference += f".{alias}"
        declarations.setdefault(reference, Declaration(block.labels, [])).blocks.append(block)
    return declarations


def _written_arguments(declaration: Declaration) -> Iterator[tuple[Block, str]]:
    for block in declaration.blocks:
        for name in NAMING_ARGUMENTS:
            if block.value(name) is not None:
                yield block, name


def _names_the_warehouse(declaration: Declaration) -> bool:
    return any(_WAREHOUSE_VARIABLE.search(block.text()) for block in declaration.blocks)


def _seems_account(declaration: Declaration, types: Collection[str], *, is_alone: bool) -> bool:
    """A profile or the environment holds the block's host, so this goes by its name and by the `types` that use it."""
    if any(map(ONLY_ON_AN_ACCOUNT.fullmatch, types)):
        return True
    alias = declaration.value("alias") or ""
    if is_alone or not (alias or types) or not all(map(ALSO_ON_AN_ACCOUNT.fullmatch, types)):
        return False
    profile = declaration.value("profile") or ""
    if ACCOUNT_WORD.search(f"{alias} {profile}"):
        return True
    return declaration.value("account_id") is not None and (bool(types) or not profile)

"""This module stands for the caller that would pass a module its provider blocks."""

import re
from collections.abc import Collection, Mapping

from tofu_harness.invent.blanks import World
from tofu_harness.invent.meanings import ACCOUNT_HOSTS
from tofu_harness.module.configuration import DATABRICKS, Configuration, TypeName
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.provider_blocks import ACCOUNT_WORD, ALSO_ON_AN_ACCOUNT, ONLY_ON_AN_ACCOUNT
from tofu_harness.module.provider_references import missing_aliases, types_by_reference, written_references
from tofu_harness.module.working_copy import WorkingCopy

ACCOUNT = "account"
WORKSPACE = "workspace"
"""This is the first workspace, or the one that the module makes."""
STAND_IN = "stand-in"

_CALLER_FILE = "tofu_harness_caller.tf"
_WORKSPACE_WORD = re.compile(r"workspace|(?<![a-z])ws(?![a-z])", re.IGNORECASE)
_CALLS_NOTHING = re.compile(r"databricks_aws_\w+_policy|databricks_current_config")
_ALSO_ONLY_ON_AN_ACCOUNT = re.compile(
    r"databricks_(budget.*|custom_app_integration|disable_legacy_features_setting|workspace_network_option|metastores"
    r"|service_principal_federation_polic.*)"
)
_MOSTLY_ON_AN_ACCOUNT = re.compile(r"databricks_(metastore|metastore_assignment|\w+_role)")


def leads_to_the_account(reference: str, types: Collection[TypeName]) -> bool:
    """What a block is used for decides. If both hosts would serve that, its name does."""
    names = [each.name for each in types if not _CALLS_NOTHING.fullmatch(each.name)]
    if TypeName("data", "databricks_metastore") in types or any(map(_is_only_on_an_account, names)):
        return True
    if not all(map(ALSO_ON_AN_ACCOUNT.fullmatch, names)):
        return False
    alias = reference.partition(".")[2]
    if _WORKSPACE_WORD.search(alias) or ACCOUNT_WORD.search(alias):
        return bool(ACCOUNT_WORD.search(alias))
    return any(map(_MOSTLY_ON_AN_ACCOUNT.fullmatch, names))


def _is_only_on_an_account(type_name: str) -> bool:
    return bool(ONLY_ON_AN_ACCOUNT.fullmatch(type_name) or _ALSO_ONLY_ON_AN_ACCOUNT.fullmatch(type_name))


def invent_callers(copy: WorkingCopy, written: Mapping[str, str]) -> dict[str, str]:
    """Returns where each block leads that neither the root module nor `written` has."""
    root = copy.root
    types = types_by_reference(copy)
    aliases = missing_aliases(copy)
    ours = [alias for alias in aliases if root.source_of(alias.partition(".")[0]) == DATABRICKS]
    callers = {alias: STAND_IN for alias in aliases if alias not in ours}
    in_workspaces = [alias for alias in ours if not leads_to_the_account(alias, types.get(alias, ()))]
    callers |= {alias: ACCOUNT for alias in ours if alias not in in_workspaces}

    is_first_taken = False
    for default in root.local_names_of({DATABRICKS}):
        served = types.get(default, set())
        # Beside an alias for the workspace, a block that only makes principals is the account's.
        is_the_other = bool(in_workspaces) and all(ALSO_ON_AN_ACCOUNT.fullmatch(each.name) for each in served)
        if (
            default not in written_references(root)
            and served
            and (is_the_other or leads_to_the_account(default, served))
        ):
            callers[default] = ACCOUNT
        elif served:
            is_first_taken = True
    for alias in in_workspaces:
        name = alias.partition(".")[2]
        is_the_only_one = len(in_workspaces) == 1 and _WORKSPACE_WORD.search(name)
        callers[alias] = WORKSPACE if is_the_only_one or not is_first_taken else name
        is_first_taken = True
    return {reference: callers[reference] for reference in sorted(callers) if reference not in written}


def types_without_a_block(copy: WorkingCopy) -> list[str]:
    """Returns the types that go to the environment's workspace, though the module has an alias for its own."""
    written = written_references(copy.root)
    types = types_by_reference(copy)
    for default in set(copy.root.local_names_of({DATABRICKS})) - written:
        aliases = [alias for alias in written if alias.startswith(f"{default}.") and types.get(alias)]
        if any(not leads_to_the_account(alias, types[alias]) for alias in aliases):
            return sorted({each.name for each in types.get(default, ()) if not _CALLS_NOTHING.fullmatch(each.name)})
    return []


def add_callers(root: Configuration, callers: Mapping[str, str], world: World, first_url: str) -> None:
    """A block that the module has come to write itself is left alone."""
    blocks = []
    written = written_references(root)
    for reference, destination in callers.items():
        local_name, _, alias = reference.partition(".")
        if reference in written or local_name not in root.local_names_of(root.providers()):
            continue
        arguments = {"alias": to_hcl(alias)} if alias else {}
        if root.source_of(local_name) == DATABRICKS:
            arguments |= _arguments_for(destination, root, world, first_url)
        lines = (f"  {name} = {value}\n" for name, value in arguments.items())
        blocks.append(f"provider {to_hcl(local_name)} {{\n{''.join(lines)}}}\n")
    if blocks:
        root.add_file(_CALLER_FILE, "".join(blocks))


def _arguments_for(destination: str, root: Configuration, world: World, first_url: str) -> dict[str, str]:
    if destination == ACCOUNT:
        return {"host": to_hcl(ACCOUNT_HOSTS[world.cloud]), "account_id": to_hcl(world.account_id)}
    if destination != WORKSPACE:
        return {"host": to_hcl(destination)}
    made = [body for body in root.bodies("resource", 2) if body.labels[0] == "databricks_mws_workspaces"]
    if len(made) == 1 and not made[0].arguments.keys() & {"count", "for_each"}:
        return {"host": ".".join([*made[0].labels, "workspace_url"])}
    return {"host": to_hcl(first_url)}

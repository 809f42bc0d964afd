"""This module words the files in which `init` writes a check's assumptions down."""

import json
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from importlib import resources
from pathlib import Path

import yaml

from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import escape_unprintable
from tofu_harness.assume.assumer import Assumer, InForce
from tofu_harness.assume.folder import PROVIDERS_FILE, VARIABLES_FILE, WORKSPACE_FILE
from tofu_harness.assume.surroundings import Supplied
from tofu_harness.module.hcl_text import to_hcl

SCHEMA_FILE = "workspace.schema.json"
_WIDTH = 118
_WORKSPACES = "account.workspaces"

_VARIABLES_HEAD = """\
# These values were assumed by `tofu-harness init`. Correct them, and commit the file.
# They win over the module's own values. --var, --var-file and TF_VAR_* win over them.
# A check reaches nothing real, so no real secret belongs here.
"""
_WORKSPACE_HEAD = f"""\
# yaml-language-server: $schema={SCHEMA_FILE}
# This is the workspace that the module meets, as `tofu-harness init` assumed it. Correct it, and commit the file.
# Take out what does not exist in yours. `fake-databricks capture --surroundings` writes such a file from a real one.
"""
_PROVIDERS = """\
# `tofu-harness init` assumed this of the module's providers. Correct it, and commit the file.

# The stand-in serves these. It runs nothing and reaches nothing, so their resources are not checked.
stand_in = {stand_in}

# A caller would pass these provider blocks. Each leads to "account", to "workspace", or to a further workspace
# of any other name.
callers = {callers}

# With false, a provisioner stops the check.
leave_out_provisioners = {leave_out_provisioners}

# The stand-in invents each attribute that the module reads and does not set. To choose one, take the # off its line.
# A key without the block's name, such as "aws_iam_role.path", holds for every block of its type.
attributes = {attributes}
"""
_TEST = '''\
"""These tests run on the assumptions beside them. Give pytest this folder, as it skips hidden ones."""

from pathlib import Path

MODULE = Path(__file__).parent.parent


def test_it_applies_settles_and_is_destroyed(tofu):
    module = tofu(MODULE)

    plan = module.plan(){expectation}
    module.apply(plan)  # This raises unless the next plan is empty.

    module.destroy()
    assert module.state() == {{}}
'''


def files_for(
    module: Path, assumer: Assumer, given: Mapping[str, str], counts: str | None, mask: Callable[[str], str]
) -> dict[str, str]:
    """Returns each file's text by its name. `given` has the HCL of the values that the user has set."""
    version = assumer.versions[0]
    expectation = f'.expect("{counts}")  # Other variables may give other counts.' if counts else ""
    test_name = re.sub(r"[^A-Za-z0-9]+", "_", module.resolve().name).strip("_").lower() or "module"
    return {
        VARIABLES_FILE: _VARIABLES_HEAD + variables_text(version, given),
        PROVIDERS_FILE: _providers_text(version, mask),
        WORKSPACE_FILE: f"{_WORKSPACE_HEAD}cloud: {assumer.world.cloud}\n{existing_text(assumer) or 'existing: {}'}\n",
        SCHEMA_FILE: resources.files("fake_databricks").joinpath("control", SCHEMA_FILE).read_text(encoding="utf-8"),
        f"test_{test_name}.py": _TEST.format(expectation=expectation),
    }


def lacking_in(name: str, assumer: Assumer) -> str:
    """Returns what had to be assumed beyond a file that is there already, in that file's own syntax."""
    version = assumer.versions[0]
    if name == VARIABLES_FILE:
        return variables_text(version, {}).strip()
    if name == WORKSPACE_FILE:
        return existing_text(assumer)
    if name == PROVIDERS_FILE:
        return "\n".join(f"{key} = {to_hcl(value)}" for key, value in version.invented._asdict().items() if value)
    return ""


def _comment(text: str, indent: str = "") -> str:
    lines = textwrap.wrap(escape_unprintable(" ".join(text.split())), _WIDTH - len(indent), max_lines=4)
    return "".join(f"{indent}# {line}\n" for line in lines)


def variables_text(version: InForce, given: Mapping[str, str]) -> str:
    entries = [f"\n# This was given to init.\n{name} = {text}\n" for name, text in given.items()]
    for name, invented in version.variables.items():
        reason = _comment(f"Assumed: {invented.reason}.") if invented.reason else ""
        entries.append(f"\n{_comment(invented.description)}{reason}{name} = {to_hcl(invented.value)}\n")
    return "".join(entries)


def _providers_text(version: InForce, mask: Callable[[str], str]) -> str:
    """An invented attribute may repeat what its block sets, and that may be a secret."""
    invented = version.invented
    callers = [f"{to_hcl(reference)} = {to_hcl(destination)}" for reference, destination in invented.callers.items()]
    attributes = [f"# {to_hcl(key)} = {mask(to_hcl(value))}" for key, value in sorted(version.objects.invented.items())]
    return _PROVIDERS.format(
        stand_in=to_hcl(invented.stand_in),
        callers=_object_text(callers),
        leave_out_provisioners=to_hcl(invented.leave_out_provisioners),
        attributes=_object_text(attributes),
    )


def _object_text(lines: list[str]) -> str:
    return "{\n" + "".join(f"  {line}\n" for line in lines) + "}" if lines else "{}"


def existing_text(assumer: Assumer) -> str:
    """What lies in a further workspace stands in that workspace's entry."""
    supplied = sorted(assumer.surroundings.supplied if assumer.surroundings else (), key=lambda each: each.thing.key)
    elsewhere: dict[int, list[Supplied]] = {}
    for each in supplied:
        if each.is_in_a_further_workspace:
            elsewhere.setdefault(each.workspace_id, []).append(each)
    here = [each for each in supplied if not each.is_in_a_further_workspace]
    lines = list(_services(here, assumer, "  ", but_not={str(each) for each in elsewhere}))
    workspaces_heading = f"  {_WORKSPACES}:"
    if elsewhere and workspaces_heading not in lines:
        lines.append(workspaces_heading)
    for workspace_id, inside in sorted(elsewhere.items()):
        lines += [f"    - workspace_id: {workspace_id}", f"      workspace_name: {_yaml(inside[0].workspace_name)}"]
        lines += ["      existing:", *_services(inside, assumer, " " * 8, but_not=set())]
    return "\n".join(["existing:", *lines]) if lines else ""


def _services(supplied: list[Supplied], assumer: Assumer, indent: str, but_not: set[str]) -> Iterator[str]:
    """The account's workspaces come last, so that more can follow. `but_not` has the ids of those."""
    listed = [each for each in supplied if each.thing.service != _WORKSPACES or each.thing.key.name not in but_not]
    for service in sorted({each.thing.service for each in listed}, key=lambda name: (name == _WORKSPACES, name)):
        yield f"{indent}{service}:"
        for each in listed:
            if each.thing.service == service:
                reason = assumer.naming_blocks.reason_for(each)
                yield _comment(f"{reason[0].upper()}{reason[1:]}.", f"{indent}  ").rstrip()
                yield f"{indent}  - {_yaml(each.thing.entry)}"


def _yaml(value: Json | str) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return yaml.safe_dump(
        value, default_flow_style=True, sort_keys=False, width=float("inf"), allow_unicode=True
    ).strip()

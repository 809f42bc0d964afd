"""This module finds a contract's file and reads it. Every refusal names the file and the field."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from fake_databricks.core import documents
from fake_databricks.core.documents import Field
from fake_databricks.core.errors import SetupError
from tofu_harness.contract import fields
from tofu_harness.contract.builds import read_build
from tofu_harness.contract.exposes import read_expose
from tofu_harness.contract.model import Build, Contract, EnforcementMode, Expose, Sovereignty

_SUFFIXES = (".yaml", ".yml", ".json")
FILE_NAMES = tuple(f"contract.fluid{suffix}" for suffix in _SUFFIXES)
_ENFORCEMENT_MODES: tuple[EnforcementMode, ...] = ("strict", "advisory", "audit")


def load_contract(given: str | os.PathLike[str], env: str | None = None) -> Contract:
    """Reads a FLUID contract from its file, or from a folder that holds `contract.fluid.yaml`.

    With `env`, the file `overlays/<env>.yaml` beside the contract is merged over it, if there is one. A contract that
    is wrong, or that asks for something that the harness does not do, raises `SetupError`.
    """
    path = contract_file(given)
    if not path:
        raise SetupError(f"{given}: not a contract, nor a folder that holds {FILE_NAMES[0]}")
    document = documents.load(path)
    if env:
        document = _with_overlay(document, path, env)
    return _read_contract(document, path)


def contract_file(given: str | os.PathLike[str]) -> Path | None:
    """Returns the contract's file if a path is one, or is a folder that holds one."""
    path = Path(given)
    if not path.is_file():
        return _only_file_named(path, FILE_NAMES)
    if path.suffix.lower() in _SUFFIXES and not path.name.endswith(".tf.json"):
        return path
    return None


def overlay_file(contract_path: Path, env: str) -> Path | None:
    """Returns the file that holds a contract's settings for one environment, if there is one."""
    return _only_file_named(contract_path.parent / "overlays", [env.lower() + suffix for suffix in _SUFFIXES])


def _only_file_named(folder: Path, lower_case_names: Collection[str]) -> Path | None:
    if not folder.is_dir():
        return None
    matches = sorted(path for path in folder.iterdir() if path.name.lower() in lower_case_names)
    if len(matches) > 1:
        raise SetupError(f"{folder} holds both {matches[0].name} and {matches[1].name}: keep one")
    return matches[0] if matches else None


def _with_overlay(document: Field, path: Path, env: str) -> Field:
    overlay_path = overlay_file(path, env)
    if overlay_path:
        overlay = documents.load(overlay_path).value or {}
        return Field(_merged(document.value, overlay), source=f"{path} with {overlay_path}")
    inline_settings = document["environments"][env]
    if inline_settings:
        inline_settings.fail(f"is not applied: put these settings in overlays/{env}.yaml")
    return document


def _merged(base: object, overlay: object) -> object:
    """Mappings merge by key, and lists of mappings by position. Any other value replaces the one in `base`."""
    if isinstance(base, dict) and isinstance(overlay, dict):
        return base | {key: _merged(base.get(key), value) for key, value in overlay.items()}
    if isinstance(base, list) and isinstance(overlay, list) and overlay and isinstance(overlay[0], dict):
        in_both = [_merged(base_item, overlay_item) for base_item, overlay_item in zip(base, overlay, strict=False)]
        longer = max(base, overlay, key=len)
        return in_both + longer[len(in_both) :]
    return overlay


def _read_contract(contract: Field, path: Path) -> Contract:
    version = contract["fluidVersion"]
    if version.text().split(".")[:2] != ["0", "7"]:
        version.fail(f"'{version.text()}' is not supported, only 0.7.x")
    fields.refuse_misspellings(
        contract, "labels", "metadata", "sovereignty", "consumes", "exposes", "builds", "build", "lifecycle"
    )
    fields.refuse_unless(contract["kind"], "DataProduct")
    fields.refuse_promises(contract, "accessPolicy", "retention")
    fields.refuse_promises(contract["lifecycle"], "retention")
    product_id = fields.identifier(contract["id"])
    exposes = _read_exposes(contract)
    return Contract(
        path=path,
        id=product_id,
        exposes=exposes,
        builds=_read_builds(contract, exposes, path.parent),
        consumes=_read_consumed_products(contract["consumes"]),
        sovereignty=_read_sovereignty(contract["sovereignty"]),
    )


def _read_exposes(contract: Field) -> tuple[Expose, ...]:
    entries = contract["exposes"]
    exposes = tuple(read_expose(contract, entry) for entry in entries)
    if not exposes:
        entries.fail("must list at least one table")
    fields.refuse_duplicates(entries, [expose.id for expose in exposes])
    fields.refuse_duplicates(entries, [f"{expose.schema_name}.{expose.table}" for expose in exposes])
    return exposes


def _read_builds(contract: Field, exposes: Sequence[Expose], contract_folder: Path) -> tuple[Build, ...]:
    entries = list(contract["builds"])
    if contract["build"]:
        entries.append(contract["build"])
    builds = tuple(read_build(entry, position, exposes, contract_folder) for position, entry in enumerate(entries))
    fields.refuse_duplicates(entries, [build.key for build in builds])
    return builds


def _read_consumed_products(consumes: Field) -> tuple[str, ...]:
    """A contract may consume several tables of one product. That product is listed once."""
    product_ids = [entry["productId"].text() for entry in consumes]
    return tuple(dict.fromkeys(product_ids))


def _read_sovereignty(sovereignty: Field) -> Sovereignty | None:
    if not sovereignty:
        return None
    fields.refuse_misspellings(
        sovereignty, "jurisdiction", "allowedRegions", "deniedRegions", "enforcementMode", "regulatoryFramework"
    )
    return Sovereignty(
        jurisdiction=sovereignty["jurisdiction"].optional_text(),
        allowed=tuple(fields.region(entry) for entry in sovereignty["allowedRegions"]),
        denied=tuple(fields.region(entry) for entry in sovereignty["deniedRegions"]),
        mode=sovereignty["enforcementMode"].choice(_ENFORCEMENT_MODES, default="strict"),
    )

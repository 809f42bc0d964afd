"""Finds a contract's file and reads it. Every refusal names the file and the field."""

import os
from pathlib import Path
from typing import Any

from fake_databricks.core import documents
from fake_databricks.core.documents import Field
from fake_databricks.core.errors import SetupError
from tofu_harness.contract import fields
from tofu_harness.contract.builds import read_build
from tofu_harness.contract.exposes import read_expose, region
from tofu_harness.contract.model import Contract, Sovereignty

_SUFFIXES = (".yaml", ".yml", ".json")
FILE_NAMES = tuple(f"contract.fluid{suffix}" for suffix in _SUFFIXES)


def _named(folder: Path, names: tuple[str, ...]) -> Path | None:
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names) if folder.is_dir() else []
    if len(found) > 1:
        raise SetupError(f"{folder} holds both {found[0].name} and {found[1].name}: keep one")
    return found[0] if found else None


def contract_file(given: str | os.PathLike[str]) -> Path | None:
    """The contract that a path means, if it means one."""
    path = Path(given)
    if path.is_file():
        return path if path.suffix.lower() in _SUFFIXES and not path.name.endswith(".tf.json") else None
    return _named(path, FILE_NAMES)


def overlay_file(path: Path, env: str) -> Path | None:
    return _named(path.parent / "overlays", tuple(env.lower() + suffix for suffix in _SUFFIXES))


def load_contract(given: str | os.PathLike[str], env: str | None = None) -> Contract:
    """`env` lays `overlays/<env>.yaml`, beside the contract, over it."""
    if not (path := contract_file(given)):
        raise SetupError(f"{given}: not a contract, nor a folder that holds {FILE_NAMES[0]}")
    document = documents.load(path)
    if env and (overlay := overlay_file(path, env)):
        document = Field(
            _laid_over(document.value, documents.load(overlay).value or {}), source=f"{path} with {overlay}"
        )
    elif env and document["environments"][env]:
        document["environments"][env].fail(f"is not applied: put these settings in overlays/{env}.yaml")
    return _read(document, path)


def _laid_over(base: Any, overlay: Any) -> Any:
    """Mappings merge by key, and lists of mappings by position."""
    if isinstance(base, dict) and isinstance(overlay, dict):
        return base | {key: _laid_over(base.get(key), value) for key, value in overlay.items()}
    if isinstance(base, list) and isinstance(overlay, list) and overlay and isinstance(overlay[0], dict):
        return [*map(_laid_over, base, overlay), *base[len(overlay) :], *overlay[len(base) :]]
    return overlay


def _read(contract: Field, path: Path) -> Contract:
    version = contract["fluidVersion"]
    if version.text().split(".")[:2] != ["0", "7"]:
        version.fail(f"'{version.text()}' is not supported, only 0.7.x")
    fields.reads(contract, "labels", "metadata", "sovereignty", "consumes", "exposes", "builds", "build", "lifecycle")
    fields.only(contract["kind"], "DataProduct")
    fields.refuse_promises(contract, ("accessPolicy", "retention"))
    fields.refuse_promises(contract["lifecycle"], ("retention",))
    product = fields.identifier(contract["id"])
    if not (exposes := tuple(read_expose(contract, each) for each in contract["exposes"])):
        contract["exposes"].fail("must list at least one table")
    fields.distinct(contract["exposes"], (expose.id for expose in exposes))
    fields.distinct(contract["exposes"], (f"{expose.schema_name}.{expose.table}" for expose in exposes))
    listed = [*contract["builds"], *filter(None, [contract["build"]])]
    builds = tuple(read_build(each, position, exposes, path.parent) for position, each in enumerate(listed))
    fields.distinct(listed, (build.key for build in builds))
    consumes = tuple(dict.fromkeys(each["productId"].text() for each in contract["consumes"]))
    sovereignty = _sovereignty(contract["sovereignty"]) if contract["sovereignty"] else None
    return Contract(path, product, exposes, builds, consumes, sovereignty)


def _sovereignty(field: Field) -> Sovereignty:
    fields.reads(field, "jurisdiction", "allowedRegions", "deniedRegions", "enforcementMode", "regulatoryFramework")
    return Sovereignty(
        jurisdiction=field["jurisdiction"].optional_text(),
        allowed=tuple(map(region, field["allowedRegions"])),
        denied=tuple(map(region, field["deniedRegions"])),
        mode=field["enforcementMode"].choice(("strict", "advisory", "audit"), "strict"),
    )

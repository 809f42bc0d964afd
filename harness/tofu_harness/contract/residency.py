"""Whether a contract's tables lie where its sovereignty allows. It needs no workspace."""

from collections.abc import Iterator
from typing import NamedTuple

from tofu_harness.contract.model import Contract, Sovereignty
from tofu_harness.contract.regions import ANYWHERE, JURISDICTION_OF
from tofu_harness.errors import CheckFailed


class Finding(NamedTuple):
    text: str
    blocks: bool


def findings(contract: Contract) -> list[Finding]:
    if not (rules := contract.sovereignty):
        return []
    return [
        Finding(f"exposes[{expose.id}]: {text}", always or rules.mode == "strict")
        for expose in contract.exposes
        for text, always in _problems(expose.region, rules)
    ]


def _problems(region: str | None, rules: Sovereignty) -> Iterator[tuple[str, bool]]:
    if not region:
        yield "binding.location names no region", False
        return
    if region in rules.denied:
        yield f"{region} is in deniedRegions [{', '.join(rules.denied)}]", True
    if rules.allowed and region not in rules.allowed:
        yield f"{region} is not in allowedRegions [{', '.join(rules.allowed)}]", False
    wanted, actual = (rules.jurisdiction or ANYWHERE[0]).strip().upper(), JURISDICTION_OF.get(region)
    if wanted not in (*ANYWHERE, actual):
        place = f"lies in {actual}" if actual else "is not a region that we know"
        yield f"{region} {place}, and the jurisdiction is {rules.jurisdiction}", False


def enforce(contract: Contract) -> None:
    found = findings(contract)
    if any(finding.blocks for finding in found):
        lines = (f"  {finding.text}" for finding in found)
        raise CheckFailed("\n".join([f"sovereignty_violation in {contract.path}:", *lines]))

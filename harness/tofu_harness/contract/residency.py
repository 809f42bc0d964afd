"""This module checks that a contract's tables lie where its sovereignty allows. It needs no workspace."""

from collections.abc import Iterator
from typing import NamedTuple

from tofu_harness.contract.model import Contract, Expose, Sovereignty
from tofu_harness.contract.regions import ANYWHERE, JURISDICTION_OF
from tofu_harness.errors import CheckFailed


class ResidencyFinding(NamedTuple):
    """A residency finding says how one table breaks its contract's sovereignty."""

    text: str
    blocks: bool
    """Whether it stops a plan or an apply."""


def findings(contract: Contract) -> list[ResidencyFinding]:
    """Returns every finding, whether it blocks or not."""
    if not contract.sovereignty:
        return []
    return [finding for expose in contract.exposes for finding in _findings_of(expose, contract.sovereignty)]


def enforce(contract: Contract) -> None:
    """Raises `CheckFailed` if any finding blocks. The error lists them all."""
    all_findings = findings(contract)
    if any(finding.blocks for finding in all_findings):
        lines = [f"  {finding.text}" for finding in all_findings]
        raise CheckFailed("\n".join([f"sovereignty_violation in {contract.path}:", *lines]))


def _findings_of(expose: Expose, rules: Sovereignty) -> Iterator[ResidencyFinding]:
    """A denied region blocks in every mode. The other findings block only in the strict one."""

    def finding(problem: str, *, blocks: bool) -> ResidencyFinding:
        return ResidencyFinding(f"exposes[{expose.id}]: {problem}", blocks)

    region = expose.region
    is_strict = rules.mode == "strict"
    if not region:
        yield finding("binding.location names no region", blocks=is_strict)
        return
    if region in rules.denied:
        yield finding(f"{region} is in deniedRegions [{', '.join(rules.denied)}]", blocks=True)
    if rules.allowed and region not in rules.allowed:
        yield finding(f"{region} is not in allowedRegions [{', '.join(rules.allowed)}]", blocks=is_strict)
    if rules.jurisdiction and not _lies_in(region, rules.jurisdiction):
        place = f"lies in {JURISDICTION_OF[region]}" if region in JURISDICTION_OF else "is not a region that we know"
        yield finding(f"{region} {place}, and the jurisdiction is {rules.jurisdiction}", blocks=is_strict)


def _lies_in(region: str, jurisdiction: str) -> bool:
    wanted = jurisdiction.strip().upper()
    return wanted in ANYWHERE or wanted == JURISDICTION_OF.get(region)

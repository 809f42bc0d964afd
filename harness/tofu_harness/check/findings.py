"""This module gathers the findings of a check. Each is placed while the version that caused it is the present one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from fake_databricks import FakeDatabricks
from fake_databricks.core.rules import Finding, Subject
from tofu_harness.check.origins import Origins
from tofu_harness.check.remarks import Remark, in_reading_order
from tofu_harness.check.versions import Version
from tofu_harness.module.places import Place
from tofu_harness.rules import SOMETHING_IS_BUILT, VARIABLE_IS_DECLARED

SCRIPT_PLAYS = "script-plays"


class PlacedFindings:
    """A finding may be withdrawn later, and some arise only when they are read. So they are listed at the end."""

    def __init__(self, fake: FakeDatabricks) -> None:
        self._fake = fake
        self._places: dict[Finding, tuple[Place, str]] = {}

    def place_new(self, path: str, known: Mapping[Finding, Place], read_origins: Callable[[], Origins]) -> None:
        """`known` are the places of the harness's own findings."""
        origins = None
        for finding in self._fake.findings:
            if finding in self._places and any(self._places[finding][0]):
                continue
            place = known.get(finding, Place())
            if not place.file:
                origins = origins or read_origins()
                place = origins.of_subject(finding.about, finding.problem)
            if any(place) or finding not in self._places:
                self._places[finding] = (place, path)

    def remarks(self, path: str, mask: Callable[[str], str]) -> list[Remark]:
        """`path` is for the findings that arose after the last step."""
        remarks = [Remark.of(each, *self._places.get(each, (Place(), path)), mask) for each in self._fake.findings]
        return sorted(remarks, key=in_reading_order)


def without_shared_variables(
    findings: Sequence[Remark], var_files: Sequence[Path], versions: Sequence[Version]
) -> list[Remark]:
    """A `--var-file` serves every PATH, as `--var` does. So it is enough that one of them declares a name."""
    files = {path.resolve() for path in var_files}
    declared = {str(Subject("variable", name)) for version in versions for name in version.declared}

    def is_shared(finding: Remark) -> bool:
        is_in_a_given_file = finding.file is not None and Path(finding.file).resolve() in files
        return finding.rule == VARIABLE_IS_DECLARED.id and finding.subject in declared and is_in_a_given_file

    return [finding for finding in findings if not is_shared(finding)]


def without_those_about_all_modules(findings: Sequence[Remark]) -> list[Remark]:
    """A module that was skipped might have built something, or played the script."""
    return [finding for finding in findings if finding.rule not in (SOMETHING_IS_BUILT.id, SCRIPT_PLAYS)]

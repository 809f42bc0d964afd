"""This module joins a deployment's assumptions to tofu's commands. For a deployment that has none, it does nothing."""

from pathlib import Path
from typing import TYPE_CHECKING

from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from tofu_harness.assume.folder import PROVIDERS_FILE, folder_of
from tofu_harness.driver import assignment_race
from tofu_harness.driver.findings import HarnessFindings
from tofu_harness.driver.prepared import PreparedVersion, SharedSettings
from tofu_harness.errors import NamesRefused
from tofu_harness.module.places import Place
from tofu_harness.tofu import events
from tofu_harness.tofu.plan import Plan

if TYPE_CHECKING:
    from tofu_harness.assume.assumer import Assumer


class Assuming:
    """The code that assumes is loaded only for a module that keeps a folder, or with `invents`."""

    def __init__(self, settings: SharedSettings, notes: HarnessFindings, *, invents: bool) -> None:
        if invents and not settings.target.fake:
            raise SetupError("assume needs a fake in this process, since it adds to that fake what a module names")
        self._settings = settings
        self._notes = notes
        self._invents = invents
        self.assumer: Assumer | None = None

    def assumer_for(self, module: Path) -> "Assumer | None":
        settings = self._settings
        if settings.target.fake and not self.assumer and (self._invents or folder_of(module)):
            from tofu_harness.assume.assumer import Assumer
            from tofu_harness.assume.other_providers import Lifted

            lifted = Lifted(settings.allow_providers, settings.allow_provisioners)
            self.assumer = Assumer(settings.target.fake, lifted, settings.router, invents=self._invents)
        if self.assumer:
            self.assumer.read(module)
        return self.assumer

    def begin(self, version: PreparedVersion) -> None:
        """Call this for each version, before any of the methods below."""
        self._version = version
        for old_source in version.old_sources:
            self._notes.note_old_source(old_source)
        if version.in_force and version.in_force.types_without_a_block:
            self._notes.note_implied_block(version.copy.root.shown, version.in_force.types_without_a_block)
        if version.in_force and (written := version.in_force.written).folder:
            self._notes.assumed_variable_files = [written.variables_file.absolute()] if written.variables_file else []
            for key in written.providers.attributes:
                if not version.in_force.objects.catalog.has_attribute(key):
                    self._notes.note_unused_override(written.folder / PROVIDERS_FILE, key)

    @property
    def stood_in(self) -> set[str]:
        """These are the sources of the providers that the stand-in serves in this version."""
        return self._version.stood_in

    @property
    def added(self) -> set[tuple[str, str]]:
        """This is all that was added to the fake, as its inventory names it."""
        return self.assumer.surroundings.inventory if self.assumer and self.assumer.surroundings else set()

    def describe(self, error: Json) -> str:
        if not self._version.in_force:
            return events.describe(error)
        surroundings = self.assumer and self.assumer.surroundings
        withheld = surroundings.why_not_assumed(error["summary"]) if surroundings else []
        return "\n".join([self._version.in_force.blame.describe(error, self._version.places), *withheld])

    def causes(self, place: Place, text: str) -> list[str]:
        """Names the assumed values that may have caused a problem at this place."""
        return self._version.in_force.blame.hints(place, text) if self._version.in_force else []

    def reconsider(self, errors: list[Json]) -> bool:
        """Invents other values where these errors of a plan call for them. Says whether to plan again."""
        second_thoughts = self._version.in_force and self._version.in_force.second_thoughts
        return bool(second_thoughts and second_thoughts.after(errors, self._version.places))

    def note_plan(self, document: Json) -> None:
        if self.assumer and self.assumer.invents:
            self.assumer.naming_blocks.note_plan(document)

    def judge_plan(self) -> None:
        """Raises `NamesRefused` if assuming would hide a mistake."""
        if self._version.in_force and (second_thoughts := self._version.in_force.second_thoughts):
            for name, summary in second_thoughts.failing_defaults.items():
                self._notes.note_failing_default(self._version.copy.root.shown, name, summary)
        self._judge_names([])

    def judge_apply(self, errors: list[Json]) -> None:
        """Does the same for the names that only the apply has shown. `errors` are the apply's."""
        if self.assumer and self.assumer.invents:
            self.assumer.naming_blocks.note_state(self._settings.state.resources(but_not=self.stood_in).values())
            self._judge_names(errors)

    def has_lost_a_race(self, reported: list[Json]) -> bool:
        return self.assumer is not None and assignment_race.explains_failure(reported)

    def note_missing_dependencies(self, applied: Plan) -> None:
        if self.assumer:
            from tofu_harness.assume.missing_dependencies import missing_dependencies

            for each in missing_dependencies(applied, self._settings.state.resources(but_not=self.stood_in)):
                place = self._version.places.of_diagnostic(each.address, None, None)
                self._notes.note_missing_dependency(place, each.needed, each.maker)

    def _judge_names(self, errors: list[Json]) -> None:
        if self.assumer and self.assumer.surroundings and (mistakes := self.assumer.surroundings.settle()):
            raise NamesRefused([self.assumer.naming_blocks.refusal_of(mistake, errors) for mistake in mistakes])

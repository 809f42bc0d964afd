"""This module changes invented values that a plan has refused. The module's own mistake fails the next plan too."""

from fake_databricks.core.json_objects import Json
from tofu_harness.assume.blame import Blame
from tofu_harness.assume.lessons import is_missed, lesson_of, one_of_which_is_needed
from tofu_harness.assume.variables import Variables
from tofu_harness.module.expressions import Expression
from tofu_harness.module.places import Places
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.stand_in.catalog import Catalog
from tofu_harness.usage.model import Usage
from tofu_harness.usage.tracing import Trace

_MAX_PLANS = 10
_FAILED_VALIDATION = "Invalid value for variable"


class SecondThoughts:
    """These serve one version."""

    def __init__(self, copy: WorkingCopy, trace: Trace, variables: Variables, catalog: Catalog, blame: Blame) -> None:
        self._copy = copy
        self._trace = trace
        self._variables = variables
        self._catalog = catalog
        self._blame = blame
        self._lessons: dict[Expression, Usage] = {}
        self._failed_plans = 0
        self.failing_defaults: dict[str, str] = {}
        """This has the error of each variable that failed a plan while it was empty."""

    def after(self, errors: list[Json], places: Places) -> bool:
        """Says whether any value has changed."""
        self._failed_plans += 1
        if self._failed_plans >= _MAX_PLANS:
            return False
        return self._learn(errors, places) or self._fill_in(errors, places) or self._vary(errors, places)

    def _learn(self, errors: list[Json], places: Places) -> bool:
        has_learnt = False
        for error in errors:
            lesson = lesson_of(error)
            if (
                lesson
                and self._blame.may_be_ours(error, places)
                and (argument := self._blame.argument_at(error, places))
            ):
                has_learnt |= self._lessons.setdefault(argument, Usage()).add(lesson)
        if has_learnt:
            self._trace.read_all(self._lessons)
            self._variables.invent_again()
            self._catalog.read(self._copy, self._trace)
        return has_learnt

    def _fill_in(self, errors: list[Json], places: Places) -> bool:
        empty = self._variables.left_empty()
        failed = {
            name: error["summary"]
            for error in errors
            for name in self._blame.variables_behind(error, places) or self._missed_in(error, empty)
            if name in empty
        }
        for name in sorted(failed):
            self._variables.invent(name, "the plan fails while it is empty")
        self.failing_defaults |= failed
        return bool(failed)

    def _missed_in(self, error: Json, empty: list[str]) -> list[str]:
        """An error inside a nested block has only the line of its resource, so this goes by the argument."""
        return [name for name in empty if any(is_missed(path, error) for path in self._variables.arguments_of(name))]

    def _vary(self, errors: list[Json], places: Places) -> bool:
        refused = [error for error in errors if error["summary"] == _FAILED_VALIDATION]
        names = {name for error in refused for name in self._blame.variables_behind(error, places)}
        tried = [self._variables.try_an_optional_field(name) for name in sorted(names)]
        return any(tried) or any(self._variables.add_one_of(one_of_which_is_needed(error)) for error in errors)

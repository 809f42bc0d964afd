"""This module finds which block names a thing. The provider is not told an address, so plans and states show it."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from fake_databricks.core.json_objects import Json
from fake_databricks.core.rules import Finding, Subject
from tofu_harness.assume.needs import needs_of
from tofu_harness.assume.surroundings import Mistake, Supplied
from tofu_harness.assume.things import Key
from tofu_harness.rules import NOTHING_MADE_IS_ASSUMED
from tofu_harness.tofu.state import Resource


class NamingBlocks:
    """The first block that is seen to name a thing stands for all that do."""

    def __init__(self) -> None:
        self._addresses: dict[Key, str] = {}

    def note_plan(self, document: Json) -> None:
        entries = [each | {"values": each["change"]["after"]} for each in document.get("resource_changes", ())]
        modules = [document.get("prior_state", {}).get("values", {}).get("root_module", {})]
        for module in modules:  # The list grows as children are found.
            modules += module.get("child_modules", ())
            entries += [each for each in module.get("resources", ()) if each["mode"] == "data"]
        for entry in sorted(entries, key=itemgetter("mode", "address")):
            mode = "data" if entry["mode"] == "data" else "resource"
            self._note(mode, entry["type"], entry["address"], entry.get("values") or {})

    def note_state(self, resources: Iterable[Resource]) -> None:
        """A name that comes from another resource is not known before the apply."""
        for resource in resources:
            self._note("resource", resource.type, resource.address, resource.values)

    def _note(self, mode: str, type_name: str, address: str, values: Json) -> None:
        if type_name.startswith("databricks_"):
            for thing in needs_of(mode, type_name, values):
                self._addresses.setdefault(thing.key, address)

    def reason_for(self, supplied: Supplied) -> str:
        block = self._addresses.get(supplied.thing.key) or f"a {supplied.type_name}"
        rule = supplied.thing.rule
        return f"without it, {block} breaks the rule {rule}" if rule else f"named by {block}"

    def refusal_of(self, mistake: Mistake, errors: Sequence[Json]) -> tuple[Finding, str | None]:
        """Gives the address too. A resource that has failed on the name is in no state, but among tofu's `errors`."""
        rule = NOTHING_MADE_IS_ASSUMED
        finding = Finding(rule.id, mistake.problem, rule.mend, Subject("resource", mistake.type_name))
        failed = (error.get("address") for error in errors if mistake.key.name in error["summary"])
        return finding, self._addresses.get(mistake.key) or next(failed, None)

"""This module adds to the fake what a module names and does not make, just before the provider would miss it."""

from contextlib import suppress
from typing import NamedTuple

from fake_databricks import FakeDatabricks, SetupError, Workspace
from fake_databricks.core.json_objects import Json
from tofu_harness.assume.needs import needs_of
from tofu_harness.assume.own_objects import OwnObjects
from tofu_harness.assume.things import COVERED_URL, PRINCIPAL, Key, Thing, in_the_account
from tofu_harness.invent.blanks import World, filled
from tofu_harness.invent.meanings import STORAGE_URLS
from tofu_harness.invent.values import word_for
from tofu_harness.rules import NOTHING_MADE_IS_ASSUMED

_SUPPLIED_FIRST = ("account.metastores", "external_locations")
"""Other objects lie in these, or one of them may cover another. So they are not left to the order of the apply."""
_OF_A_METASTORE = (
    *("catalogs", "schemas", "tables", "volumes", "functions", "registered_models", "files"),
    *("storage_credentials", "credentials", "external_locations", "connections", "shares"),
)
_OF_EVERY_WORKSPACE = ("admins", "users")
"""No account has these groups, so a grant to one of them is a mistake."""


class Host(NamedTuple):
    """A host is where a call goes. With neither field, that is the first workspace."""

    url: str = ""
    workspace_id: str = ""


class Supplied(NamedTuple):
    """This is a thing that was added."""

    thing: Thing
    workspace_id: int
    workspace_name: str
    mode: str
    type_name: str
    """This is the type that named it."""
    is_in_a_further_workspace: bool


class Mistake(NamedTuple):
    """A mistake is a name that the module must not count on."""

    key: Key
    type_name: str
    problem: str


class _Need(NamedTuple):
    thing: Thing
    type_name: str
    host: Host


class Surroundings:
    """These last for all the versions of a deployment. Nothing that any version makes is ever taken to exist."""

    def __init__(self, fake: FakeDatabricks, world: World) -> None:
        self._account = fake.account
        self._world = world
        self.own = OwnObjects()
        self._planned: list[tuple[str, Json, Host]] = []
        self._mistakes: dict[Key, Mistake] = {}
        self._withheld: dict[Key, str] = {}
        self.policy_definition = "{}"
        self._supplied: list[Supplied] = []
        self.inventory: set[tuple[str, str]] = set()
        """This is all that was added, as the fake's inventory names it."""

    @property
    def supplied(self) -> list[Supplied]:
        """What has proved to be a mistake is left out. Written down, it would pass every later check."""
        with self._account.lock:
            return [each for each in self._supplied if not self._problem_with(each)]

    def why_not_assumed(self, error: str) -> list[str]:
        """Gives a hint for each thing that an error names, and that could not exist yet."""
        return sorted({hint for key, hint in self._withheld.items() if key.name.lower() in error.lower()})

    def note_made(self, type_name: str, values: Json, *, is_in_the_state: bool = False) -> None:
        with self._account.lock:
            self.own.note(type_name, values, is_in_the_state=is_in_the_state)

    def note_reply(self, sent: Json, reply: Json) -> None:
        with self._account.lock:
            self.own.note_reply(sent, reply)

    def note_found(self, sent: Json, reply: Json) -> None:
        with self._account.lock:
            self.own.note_reply(sent, reply)
            self.own.note_found(reply)

    def note_new_workspace(self, name: str) -> None:
        self.note_made("databricks_mws_workspaces", {"workspace_name": name})

    def note_planned(self, type_name: str, values: Json, host: Host) -> None:
        self.note_made(type_name, values)
        self._planned.append((type_name, values, host))

    def supply(self, mode: str, type_name: str, values: Json, host: Host) -> None:
        with self._account.lock:
            for thing in needs_of(mode, type_name, values):
                self._supply(thing, mode, type_name, host, adds=True)

    def settle(self) -> list[Mistake]:
        """Call this after a plan and after an apply, when more is known of what the module makes."""
        with self._account.lock:
            planned, self._planned = self._planned, []
            needs = [
                _Need(thing, type_name, host)
                for type_name, values, host in planned
                for thing in needs_of("resource", type_name, values)
            ]
            for thing, type_name, host in sorted(needs, key=lambda need: (need.thing.service, need.thing.key)):
                is_early = thing.service in _SUPPLIED_FIRST and not self.own.makes_any("metastore")
                self._supply(thing, "resource", type_name, host, adds=is_early)
            for each in self._supplied:
                if problem := self._problem_with(each):
                    self._note_mistake(each.thing, each.type_name, problem)
            mistakes, self._mistakes = self._mistakes, {}
        return sorted(mistakes.values())

    def _supply(self, thing: Thing, mode: str, type_name: str, host: Host, *, adds: bool) -> None:
        """What cannot be added is left for the fake to refuse."""
        workspace = self._workspace_at(host)
        if thing.key.kind == PRINCIPAL and not workspace and not thing.is_the_accounts:
            thing = in_the_account(thing)
        if not workspace and not thing.is_the_accounts:
            return
        if thing.service == "account.groups" and thing.key.name in _OF_EVERY_WORKSPACE:
            return
        workspace = workspace or self._account.first_workspace
        thing = thing._replace(entry=self._completed(thing, workspace.id))
        with suppress(SetupError):
            if workspace.holds(thing.service, _identity_of(thing)) or (mode != "import" and self._is_own(thing)):
                return
            # A look-up comes before all is planned. `settle` judges it, so that the order makes no difference.
            is_judged = mode != "data" and self._account.judge.applies(NOTHING_MADE_IS_ASSUMED)
            if is_judged and (problem := self.own.slip_problem(thing)):
                self._note_mistake(thing, type_name, problem)
                return
            if holder := self._own_holder_of(thing, workspace):
                hint = (
                    f"Hint: The {thing.key.kind} '{thing.key.name}' was not assumed to exist, "
                    f"since it would lie in {holder}, which the module itself makes."
                )
                # An error may name what would hold the thing, if that is missing too.
                self._withheld |= {key: hint for key in (*thing.within, thing.key) if not self.own.makes(key)}
            if holder or not adds:
                return
            self.inventory |= workspace.add_existing({thing.service: [thing.entry]})
            is_further = workspace is not self._account.first_workspace and not thing.is_the_accounts
            self._supplied.append(Supplied(thing, workspace.id, workspace.name, mode, type_name, is_further))

    def _workspace_at(self, host: Host) -> Workspace | None:
        """Returns None for the account."""
        workspaces = self._account.workspaces.values()
        if host.workspace_id:
            return next((each for each in workspaces if str(each.id) == host.workspace_id), None)
        if not host.url:
            return self._account.first_workspace
        return next((each for each in workspaces if each.url == host.url), None)

    def _completed(self, thing: Thing, workspace_id: int) -> Json:
        url = filled(STORAGE_URLS[self._world.cloud], "", self._world, {"name": word_for(thing.key.name)})
        own = {
            "region": self._world.region,
            "workspace_ids": [workspace_id],
            "url": url,
            "definition": self.policy_definition,
        }
        return {field: own[field] if value is None else value for field, value in thing.entry.items()}

    def _is_own(self, thing: Thing) -> bool:
        if self.own.include(thing):
            return True
        # A principal that was looked up in the account may well be in the workspace too.
        if thing.key.kind == PRINCIPAL and not thing.is_the_accounts:
            in_account = in_the_account(thing)
            if self._account.first_workspace.holds(in_account.service, _identity_of(in_account)):
                return False
        return self.own.was_given_out(thing)

    def _own_holder_of(self, thing: Thing, workspace: Workspace) -> str | None:
        """Names what would hold the thing, if the module makes that."""
        for key in filter(self.own.makes, thing.within):
            return f"the {key.kind} '{key.name}'"
        if thing.service in _OF_A_METASTORE:
            return "a new metastore" if self.own.makes(Key("metastore", workspace.metastore.root.name)) else None
        # On Azure, a new workspace knows the directory's principals.
        if thing.is_the_accounts or (thing.key.kind == PRINCIPAL and self._world.cloud == "azure"):
            return None
        return "a new workspace" if self.own.makes(Key("workspace", workspace.name)) else None

    def _note_mistake(self, thing: Thing, type_name: str, problem: str) -> None:
        self._mistakes.setdefault(thing.key, Mistake(thing.key, type_name, problem))

    def _problem_with(self, supplied: Supplied) -> str | None:
        if not self._account.judge.applies(NOTHING_MADE_IS_ASSUMED):
            return None
        return self.own.slip_problem(supplied.thing) or self.own.order_problem(supplied.thing, supplied.mode)


def _identity_of(thing: Thing) -> Json:
    """An entry also has fields that we made up, and by which the object must not be looked for."""
    if thing.key.kind == COVERED_URL:
        return {"url": thing.entry["url"]}
    if thing.key.kind in (PRINCIPAL, "external location", "cluster policy"):
        return dict([next(iter(thing.entry.items()))])
    return thing.entry

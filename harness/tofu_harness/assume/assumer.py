"""This module puts one deployment's assumptions in force: those that are written down, and any that it may invent."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fake_databricks import FakeDatabricks, SetupError
from fake_databricks.core.json_objects import Json
from fake_databricks.core.rules import Finding, Subject
from tofu_harness.assume import caller
from tofu_harness.assume.blame import AssumedValue, Blame
from tofu_harness.assume.cloud import likeliest_cloud
from tofu_harness.assume.folder import Providers, Written, read_folder
from tofu_harness.assume.listing import Assumption
from tofu_harness.assume.needs import needs_of
from tofu_harness.assume.policies import policy_definition
from tofu_harness.assume.second_thoughts import SecondThoughts
from tofu_harness.assume.slips import is_slip
from tofu_harness.assume.surroundings import Supplied, Surroundings
from tofu_harness.assume.things import Key
from tofu_harness.assume.variables import Invented, Variables
from tofu_harness.errors import NamesRefused
from tofu_harness.invent.blanks import World
from tofu_harness.module import guards, obstacles
from tofu_harness.module.configuration import DATABRICKS, REMOTE_STATE
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.places import Places
from tofu_harness.module.variable_values import values_in
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.routing.router import Router
from tofu_harness.provider.stand_in.catalog import REMOTE_STATE_SOURCE, Catalog
from tofu_harness.provider.stand_in.edits import let_filters_pass
from tofu_harness.provider.stand_in.objects import Objects, WorkspaceFor
from tofu_harness.provider.stand_in.well_known import WORKSPACE_TYPE
from tofu_harness.rules import NOTHING_MADE_IS_ASSUMED
from tofu_harness.tofu.state import Resource
from tofu_harness.usage.tracing import trace_all


class Lifted(NamedTuple):
    """These are the guards that the user has lifted. What they cover really runs."""

    providers: Collection[str]
    provisioners: bool


class InForce(NamedTuple):
    """These are the assumptions of one version."""

    written: Written
    variables: dict[str, Invented]
    """These are new, and so is `invented`."""
    invented: Providers
    provisioners: list[str]
    objects: Objects
    blame: Blame
    cloud: str
    """This is the cloud that the version's own text suggests."""


class Assumer:
    """An assumer serves one deployment on a fake in this process. Unless it `invents`, it only follows a folder."""

    def __init__(self, fake: FakeDatabricks, lifted: Lifted, router: Router, *, invents: bool) -> None:
        self._fake = fake
        self._router = router
        self._lifted = lifted
        self.invents = invents
        self.world = _world_of(fake)
        self.surroundings = Surroundings(fake, self.world) if invents else None
        self.written = Written()
        self.versions: list[InForce] = []
        self._second_thoughts: SecondThoughts | None = None
        self._addresses: dict[Key, str] = {}

    def read(self, module: Path) -> None:
        """A version with no folder of its own goes on with that of the one before."""
        written = read_folder(module)
        self.written = written if written.folder else self.written

    def settle(self, copy: WorkingCopy, given: Collection[str], providers_in_state: Collection[str]) -> InForce:
        """Reads a whole copy before any guard has edited it, adds the caller, and takes the provisioners out."""
        written = self.written
        written_values = values_in([written.variables_file] if written.variables_file else [])
        trace = trace_all(copy)
        invention = None
        variables = {}
        invented = Providers()
        if self.surroundings:
            earlier = self.versions[-1].variables if self.versions else {}
            invention = Variables(copy, trace, {*given, *written_values}, self.world, earlier)
            variables = invention.invented
            self.surroundings.policy_definition = policy_definition(copy, trace, self.world)
            invented = self._invent_providers(copy)
        cloud = likeliest_cloud(copy.modules.values()) if self.invents else self.world.cloud

        named = {*written.providers.stand_in, *invented.stand_in}
        named |= {source for each in self.versions for source in each.objects.catalog.sources} & set(providers_in_state)
        catalog = Catalog(
            {REMOTE_STATE_SOURCE if name == REMOTE_STATE else name for name in named if not self._runs(name)}
        )
        _refuse_to_stand_in_for_databricks(copy, catalog.sources)
        catalog.read(copy, trace)
        objects = Objects(
            catalog,
            self.world,
            written.providers.attributes,
            self._workspace_finder(copy, catalog),
            self._detach_workspace,
        )

        for module in copy.modules.values():
            let_filters_pass(module, catalog.sources, written.providers.attributes)
        caller.add_callers(copy.root, {**written.providers.callers, **invented.callers}, self.world, self._fake.url)
        provisioners = []
        if (
            written.providers.leave_out_provisioners or invented.leave_out_provisioners
        ) and not self._lifted.provisioners:
            provisioners = list(_take_out_provisioners(copy))

        assumed = self._assumed_values(
            copy, variables, {name: value for name, value in written_values.items() if name not in given}
        )
        if self.surroundings:
            self.surroundings.own.note_references(map(trace.names_in, copy.modules.values()))
            self.surroundings.own.invented_words = set(
                re.findall(r"fake[a-z0-9]+", str([each.value for each in variables.values()]))
            )
        blame = Blame(copy, assumed, objects.invented)
        if invention:
            self._second_thoughts = SecondThoughts(copy, trace, invention, catalog, blame)
        self.versions.append(InForce(written, variables, invented, provisioners, objects, blame, cloud))
        return self.versions[-1]

    def reconsider(self, errors: list[Json], copy: WorkingCopy, places: Places) -> bool:
        """Invents other values where these errors of a plan call for them. Says whether to plan again."""
        if not self._second_thoughts or not self._second_thoughts.after(errors, places):
            return False
        version = self.versions[-1]
        version.blame.variables |= self._assumed_values(copy, version.variables, {})
        return True

    @property
    def failing_defaults(self) -> dict[str, str]:
        """This has the error that each of the latest version's variables caused while it was empty."""
        return self._second_thoughts.failing_defaults if self._second_thoughts else {}

    def _runs(self, source: str) -> bool:
        return source != REMOTE_STATE and obstacles.is_allowed(source, self._lifted.providers)

    def _invent_providers(self, copy: WorkingCopy) -> Providers:
        written = self.written.providers
        modules = copy.modules.values()
        used = {source for module in modules for source in module.providers_in_use() & module.providers().keys()}
        if any(use.type.name == REMOTE_STATE for module in modules for use in module.provider_uses()):
            used.add(REMOTE_STATE)
        has_provisioners = any(any(obstacles.provisioners_in(module)) for module in modules)
        return Providers(
            stand_in=tuple(sorted(name for name in used - {DATABRICKS, *written.stand_in} if not self._runs(name))),
            callers=caller.invent_callers(copy, written.callers),
            leave_out_provisioners=has_provisioners
            and not written.leave_out_provisioners
            and not self._lifted.provisioners,
        )

    def _workspace_finder(self, copy: WorkingCopy, catalog: Catalog) -> WorkspaceFor:
        """A module's only workspace is the first. With several, which comes first would be a matter of chance."""
        blocks = [body for body in catalog.bodies if body.labels[0] == WORKSPACE_TYPE]
        calls = copy.calls()
        may_repeat = [*blocks, *(body for call in calls for body in call.bodies)]
        is_only_one = len(blocks) == 1 and len(calls) < len(copy.modules)
        is_only_one &= not any(body.arguments.keys() & {"count", "for_each"} for body in may_repeat)

        def workspace_for(azure_id: str, is_new: bool) -> int:
            workspace = self._fake.workspace if is_only_one else self._fake.account.existing_workspace(azure_id)
            if is_only_one:
                self._router.name_first_workspace(azure_id)
            if is_new and self.surroundings:
                self.surroundings.note_new_workspace(workspace.name)
            return workspace.id

        return workspace_for

    def _detach_workspace(self, azure_id: str) -> None:
        """It is not removed, so that what a destroy has left in it still shows. Only the first has another name."""
        account = self._fake.account
        account.detach_workspace((account.workspace_named(azure_id) or self._fake.workspace).id)

    def _assumed_values(
        self, copy: WorkingCopy, invented: dict[str, Invented], written: Json
    ) -> dict[str, AssumedValue]:
        values = {
            name: AssumedValue(value, f"Set it in {self.written.variables_file}.") for name, value in written.items()
        }
        init = f"tofu-harness init {shlex.quote(str(copy.root.shown))}"
        for name, each in invented.items():
            values[name] = AssumedValue(
                each.value, f"Set it with --var {name}=VALUE, or in the file that `{init}` writes."
            )
        return values

    def note_plan(self, document: Json) -> None:
        """The provider is not told a resource's address, so the plan shows who names what."""
        entries = [(each, each["change"]["after"]) for each in document.get("resource_changes", ())]
        modules = [document.get("prior_state", {}).get("values", {}).get("root_module", {})]
        for module in modules:  # The list grows as children are found.
            modules += module.get("child_modules", ())
            entries += [(each, each.get("values")) for each in module.get("resources", ()) if each["mode"] == "data"]
        for entry, values in sorted(entries, key=lambda pair: (pair[0]["mode"], pair[0]["address"])):
            mode = "data" if entry["mode"] == "data" else "resource"
            self._note_names(mode, entry["type"], entry["address"], values or {})

    def note_state(self, resources: Iterable[Resource]) -> None:
        """A name that comes from another resource is not known before the apply."""
        for resource in resources:
            self._note_names("resource", resource.type, resource.address, resource.values)

    def _note_names(self, mode: str, type_name: str, address: str, values: Json) -> None:
        if type_name.startswith("databricks_"):
            for thing in needs_of(mode, type_name, values):
                self._addresses.setdefault(thing.key, address)

    def judge_names(self, errors: Sequence[Json]) -> None:
        """Raises `NamesRefused` if assuming would hide a mistake. `errors` are those of tofu's last command."""
        refused = []
        for mistake in self.surroundings.settle() if self.surroundings else ():
            subject = Subject("resource", mistake.type_name)
            finding = Finding(NOTHING_MADE_IS_ASSUMED.id, mistake.problem, NOTHING_MADE_IS_ASSUMED.mend, subject)
            failed = (error.get("address") for error in errors if mistake.key.name in error["summary"])
            refused.append((finding, self._addresses.get(mistake.key) or next(failed, None)))
        if refused:
            raise NamesRefused(refused)

    def listing(self) -> list[Assumption]:
        """Lists all that has been assumed so far."""
        listed = [each for version in self.versions for each in _listing_of(version)]
        if self.invents and "cloud" not in self._fake.account.settings.stated_keys:
            listed.append(Assumption("cloud", self.world.cloud))
        return list(dict.fromkeys([*listed, *sorted(self._supplied(), key=str)]))

    def is_in_a_further_workspace(self, supplied: Supplied) -> bool:
        return supplied.workspace_id != self.world.workspace_id and not supplied.thing.service.startswith("account.")

    def reason_for(self, supplied: Supplied) -> str:
        block = self._addresses.get(supplied.thing.key) or f"a {supplied.type_name}"
        rule = supplied.thing.rule
        return f"without it, {block} breaks the rule {rule}" if rule else f"named by {block}"

    def _supplied(self) -> Iterator[Assumption]:
        for each in self.surroundings.supplied if self.surroundings else ():
            where = f" in the workspace {each.workspace_name}" if self.is_in_a_further_workspace(each) else ""
            yield Assumption(
                "rule" if each.thing.rule else "existing", f"{each.thing}{where}", "", self.reason_for(each)
            )


def _world_of(fake: FakeDatabricks) -> World:
    account = fake.account
    with account.lock:
        first = account.metastores.first
        metastore_id = first.metastore.root.id if first else "none"
        settings = account.settings
        return World(settings.cloud, settings.region, account.id, fake.workspace.id, metastore_id, fake.warehouse_id)


def _refuse_to_stand_in_for_databricks(copy: WorkingCopy, stood_in: Collection[str]) -> None:
    """A misspelt type, such as `databrick_job`, would otherwise pass as that of another provider."""
    for module in copy.modules.values():
        for use in module.provider_uses():
            prefix = use.type.name.partition("_")[0]
            if use.provider in stood_in and (prefix == "databricks" or is_slip(prefix, "databricks")):
                raise SetupError(
                    f"{module.shown}: {'.'.join(use.declaration.labels)} would need the provider {use.provider}. "
                    f"That looks like a slip for {DATABRICKS}, so nothing stands in for it"
                )


def _take_out_provisioners(copy: WorkingCopy) -> Iterator[str]:
    for module in copy.modules.values():
        yield from (f"{kind} of {owner}, in {module.shown}" for owner, kind in list(obstacles.provisioners_in(module)))
        guards.remove_provisioners(module)


def _listing_of(version: InForce) -> Iterator[Assumption]:
    if version.written.folder:
        yield Assumption("file", str(version.written.folder))
    for name, each in version.variables.items():
        yield Assumption("variable", f"var.{name}", to_hcl(each.value), each.reason)
    for reference, destination in version.invented.callers.items():
        yield Assumption("caller", reference, destination)
    for source in sorted(version.objects.catalog.sources):
        yield Assumption("stand-in", REMOTE_STATE if source == REMOTE_STATE_SOURCE else source)
    for provisioner in version.provisioners:
        yield Assumption("provisioner", provisioner)

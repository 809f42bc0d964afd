"""This module puts one deployment's assumptions in force: those that are written down, and any that it may invent."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from fake_databricks import FakeDatabricks
from tofu_harness.assume import azure_workspaces, other_providers
from tofu_harness.assume.blame import AssumedValue, Blame
from tofu_harness.assume.caller import add_callers, types_without_a_block
from tofu_harness.assume.cloud import likeliest_cloud
from tofu_harness.assume.folder import Providers, Written, read_folder
from tofu_harness.assume.listing import Assumption
from tofu_harness.assume.naming_blocks import NamingBlocks
from tofu_harness.assume.other_providers import Lifted
from tofu_harness.assume.policies import policy_definition
from tofu_harness.assume.second_thoughts import SecondThoughts
from tofu_harness.assume.surroundings import Surroundings
from tofu_harness.assume.variables import Invented, Variables, add_notebook_if_named
from tofu_harness.invent.blanks import World
from tofu_harness.module.configuration import REMOTE_STATE
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.variable_values import values_in
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.routing.router import Router
from tofu_harness.provider.stand_in.catalog import REMOTE_STATE_SOURCE, Catalog
from tofu_harness.provider.stand_in.edits import let_filters_pass
from tofu_harness.provider.stand_in.objects import Objects
from tofu_harness.usage.tracing import Trace, trace_all

_INVENTED_WORD = re.compile(r"fake[a-z0-9]+")


class InForce(NamedTuple):
    """These are the assumptions of one version."""

    written: Written
    variables: Mapping[str, Invented]
    """These go beyond what is written, and so does `invented`."""
    invented: Providers
    provisioners: list[str]
    objects: Objects
    blame: Blame
    second_thoughts: SecondThoughts | None
    cloud: str
    """This is the cloud that the version's own text suggests."""
    types_without_a_block: list[str]


class Assumer:
    """An assumer serves one deployment on a fake in this process. Unless it `invents`, it only follows a folder."""

    def __init__(self, fake: FakeDatabricks, lifted: Lifted, router: Router, *, invents: bool) -> None:
        self._fake = fake
        self._router = router
        self._lifted = lifted
        self.invents = invents
        self.world = _world_of(fake)
        self.surroundings = Surroundings(fake, self.world) if invents else None
        self.naming_blocks = NamingBlocks()
        self.written = Written()
        self.versions: list[InForce] = []

    def read(self, module: Path) -> None:
        """A version with no folder of its own goes on with that of the one before."""
        written = read_folder(module)
        self.written = written if written.folder else self.written

    def put_in_force(self, copy: WorkingCopy, given: Collection[str], providers_in_state: Collection[str]) -> InForce:
        """Reads a whole copy before any guard has edited it, adds the caller, and takes the provisioners out."""
        written = self.written
        written_values = values_in([written.variables_file] if written.variables_file else [])
        add_notebook_if_named(copy.root, written_values)
        trace = trace_all(copy)
        invention = self._invent_variables(copy, trace, {*given, *written_values})
        variables = invention.invented if invention else {}
        invented = (
            other_providers.invent_providers(copy, written.providers, self._lifted) if self.invents else Providers()
        )
        cloud = likeliest_cloud(copy.modules.values()) if self.invents else self.world.cloud

        # What an earlier version has left in the state must be destroyed by the stand-in too.
        earlier = {source for version in self.versions for source in version.objects.catalog.sources}
        names = {*written.providers.stand_in, *invented.stand_in, *earlier.intersection(providers_in_state)}
        objects = self._stand_in(copy, trace, other_providers.sources_to_stand_in_for(copy, names, self._lifted))
        without_a_block = types_without_a_block(copy)
        add_callers(copy.root, {**written.providers.callers, **invented.callers}, self.world, self._fake.url)
        leaves_out = written.providers.leave_out_provisioners or invented.leave_out_provisioners
        provisioners = (
            other_providers.take_out_provisioners(copy) if leaves_out and not self._lifted.provisioners else []
        )

        def assumed_values() -> Iterator[tuple[str, AssumedValue]]:
            for name in written_values.keys() - given:
                yield name, AssumedValue(written_values[name], f"Set it in {written.variables_file}.")
            init = f"tofu-harness init {shlex.quote(str(copy.root.shown))}"
            for name, each in variables.items():
                yield (
                    name,
                    AssumedValue(each.value, f"Set it with --var {name}=VALUE, or in the file that `{init}` writes."),
                )

        blame = Blame(copy, lambda: dict(assumed_values()), objects.invented)
        second_thoughts = SecondThoughts(copy, trace, invention, objects.catalog, blame) if invention else None
        self.versions.append(
            InForce(written, variables, invented, provisioners, objects, blame, second_thoughts, cloud, without_a_block)
        )
        return self.versions[-1]

    def _invent_variables(self, copy: WorkingCopy, trace: Trace, given: Collection[str]) -> Variables | None:
        """The surroundings learn of the version here too."""
        if not self.surroundings:
            return None
        variables = Variables(copy, trace, given, self.world, self.versions[-1].variables if self.versions else {})
        values = to_hcl([each.value for each in variables.invented.values()])
        self.surroundings.own.invented_words = set(_INVENTED_WORD.findall(values))
        self.surroundings.own.note_references(map(trace.names_in, copy.modules.values()))
        self.surroundings.own.note_declarations(copy.modules.values())
        self.surroundings.policy_definition = policy_definition(copy, trace, self.world)
        return variables

    def _stand_in(self, copy: WorkingCopy, trace: Trace, sources: Collection[str]) -> Objects:
        overrides = self.written.providers.attributes
        catalog = Catalog(sources)
        catalog.read(copy, trace)
        for module in copy.modules.values():
            let_filters_pass(module, sources, overrides)
        is_only_one = azure_workspaces.has_only_one(copy, catalog)
        workspaces = azure_workspaces.AzureWorkspaces(self._fake, self._router, self.surroundings, is_only_one)
        return Objects(catalog, self.world, overrides, workspaces.id_of, workspaces.detach)

    def listing(self) -> list[Assumption]:
        """Lists all that has been assumed so far."""
        listed = [each for version in self.versions for each in _listing_of(version)]
        if self.invents and "cloud" not in self._fake.account.settings.stated_keys:
            listed.append(Assumption("cloud", self.world.cloud))
        return list(dict.fromkeys([*listed, *sorted(self._supplied(), key=str)]))

    def _supplied(self) -> Iterator[Assumption]:
        for each in self.surroundings.supplied if self.surroundings else ():
            where = f" in the workspace {each.workspace_name}" if each.is_in_a_further_workspace else ""
            reason = self.naming_blocks.reason_for(each)
            yield Assumption("rule" if each.thing.rule else "existing", f"{each.thing}{where}", reason=reason)


def _world_of(fake: FakeDatabricks) -> World:
    account = fake.account
    with account.lock:
        first = account.metastores.first
        metastore_id = first.metastore.root.id if first else "none"
        settings = account.settings
        return World(settings.cloud, settings.region, account.id, fake.workspace.id, metastore_id, fake.warehouse_id)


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

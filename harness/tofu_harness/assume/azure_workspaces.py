"""This module makes each stood-in `azurerm_databricks_workspace` one of the fake's workspaces."""

from fake_databricks import FakeDatabricks
from tofu_harness.assume.surroundings import Surroundings
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.routing.router import Router
from tofu_harness.provider.stand_in.catalog import Catalog
from tofu_harness.provider.stand_in.well_known import WORKSPACE_TYPE


class AzureWorkspaces:
    """A module's only workspace is the fake's first. With several, which comes first would be a matter of chance."""

    def __init__(
        self, fake: FakeDatabricks, router: Router, surroundings: Surroundings | None, is_only_one: bool
    ) -> None:
        self._fake = fake
        self._router = router
        self._surroundings = surroundings
        self._is_only_one = is_only_one

    def id_of(self, azure_id: str, is_new: bool) -> int:
        if self._is_only_one:
            workspace = self._fake.workspace
            self._router.name_first_workspace(azure_id)
        else:
            workspace = self._fake.account.existing_workspace(azure_id)
        if is_new and self._surroundings:
            self._surroundings.note_new_workspace(workspace.name)
        return workspace.id

    def detach(self, azure_id: str) -> None:
        """It is not removed, so that what a destroy has left in it still shows. Only the first has another name."""
        account = self._fake.account
        account.detach_workspace((account.workspace_named(azure_id) or self._fake.workspace).id)


def has_only_one(copy: WorkingCopy, catalog: Catalog) -> bool:
    blocks = [body for body in catalog.bodies if body.labels[0] == WORKSPACE_TYPE]
    calls = copy.calls()
    calls_a_module_twice = len(calls) >= len(copy.modules)
    bodies = [*blocks, *(body for call in calls for body in call.bodies)]
    may_repeat = any(body.arguments.keys() & {"count", "for_each"} for body in bodies)
    return len(blocks) == 1 and not calls_a_module_twice and not may_repeat

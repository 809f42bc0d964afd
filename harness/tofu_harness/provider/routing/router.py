"""This module chooses the fake's host for each provider block.

A workspace of the fake bears the name of the host that it stands for, so a later command finds it again. Only the first
workspace, which is there before any module, has no such name. A file beside the state says which host holds it.
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.module.host_names import host_name, hosts_of, is_account_host
from tofu_harness.module.provider_blocks import ProviderBlocks, Rank
from tofu_harness.provider.routing.fake_hosts import FakeHost, FakeHosts, HostListing

ENVIRONMENT = "DATABRICKS_HOST"
"""This is the name of the host that a block leaves to the environment."""

Settings = dict[str, str]
"""These are arguments of a provider block, by their names."""


class BlockArguments(NamedTuple):
    """These are the naming arguments of one instance of a provider block, as tofu has worked them out."""

    number: int | None
    values: Mapping[str, str | None]
    """A value is None if it is known only after the apply. An argument that is null or empty is left out."""


class SurveyOnly(SetupError):
    """A survey has noted the block, and does not let it reach any host."""


class _Wish(NamedTuple):
    """A wish is where a block wants to go, in the module's own terms."""

    rank: Rank
    wants_account: bool
    wants_workspace: bool
    """A block wants both if it reaches a workspace through the account."""
    name: str | None
    """This names the workspace. It is None until it is known."""


class Router:
    """A router serves all the versions of one deployment. `holder_file` names the first workspace's host."""

    def __init__(self, hosts: FakeHosts, holder_file: Path) -> None:
        self._hosts = hosts
        self._holder_file = holder_file
        self._lock = threading.Lock()
        self._surveyed: list[_Wish] | None = None
        self._is_first_vacant = True
        self._first_is_kept_for: Rank | None = None
        """This is the rank of a block whose host was not known when the survey saw it."""
        self._other_names_of_first: set[str] = set()

    def name_first_workspace(self, name: str) -> None:
        """Sends each block that gives this name, such as an Azure id, to the first workspace."""
        self._other_names_of_first.add(name)

    def vacate_first(self) -> None:
        """Lets the next host that has no workspace take the first one. That is right if no other host can come."""
        self._is_first_vacant = True
        self._first_is_kept_for = None

    @contextmanager
    def survey(self) -> Iterator[None]:
        """Notes the blocks that tofu configures meanwhile, and then gives the first workspace to the foremost.

        Tofu configures blocks side by side, so without a survey the first to come would be a matter of chance.
        """
        wishes: list[_Wish] = []
        self._surveyed = wishes
        try:
            yield
        finally:
            self._surveyed = None
        wishes = [wish for wish in wishes if wish.wants_workspace]
        wishes.sort(key=lambda wish: (wish.rank, wish.name or ""))
        listing = self._hosts.visible()
        self._choose_holder(wishes, listing)
        for wish in wishes:
            if wish.name:
                self._workspace_for(wish, listing)

    def settings_for(self, blocks: ProviderBlocks, arguments: BlockArguments) -> Settings:
        """Returns all that the provider is to get for a block. Its credentials come from the environment."""
        wish = _wish_of(blocks, arguments)
        if wish.name in self._other_names_of_first:
            wish = wish._replace(name=host_name(self._hosts.url))
        with self._lock:
            if self._surveyed is not None:
                self._surveyed.append(wish)
                raise SurveyOnly("the harness is only finding out which hosts the module has")
            listing = self._hosts.listing() if wish.wants_account else self._hosts.visible()
            settings = {"host": listing.account.url}
            if wish.wants_workspace:
                workspace = self._workspace_for(wish, listing)
                settings |= {"workspace_id": workspace.workspace_id} if wish.wants_account else {"host": workspace.url}
        if account_id := arguments.values.get("account_id"):
            settings["account_id"] = account_id
        # On a workspace's own host, the provider refuses the id of another workspace.
        workspace_id = arguments.values.get("workspace_id")
        if workspace_id and any(workspace_id == each.workspace_id for each in listing.workspaces):
            settings["workspace_id"] = workspace_id
        return settings

    def url_of(self, host: str) -> str:
        """Returns the fake's URL for a host that a provider block has named."""
        if is_account_host(host_name(host)):
            return self._hosts.listing().account.url
        listing = self._hosts.visible()
        for name in (host, host.lower(), host_name(host)):
            if name == self._holder() or name in self._other_names_of_first:
                return self._hosts.url
            if workspace := _find(name, listing):
                return workspace.url
        if host == ENVIRONMENT:
            return self._hosts.url
        raise SetupError(f"no provider block has used the host '{host_name(host)}' yet: plan the module first")

    def workspace_url(self, host_url: str, workspace_id: str | None) -> str | None:
        """Returns the workspace that a call to one of the fake's hosts reaches. The account needs a workspace's id."""
        listing = self._hosts.visible()
        if host_url != listing.account.url:
            return host_url
        return next((each.url for each in listing.workspaces if each.workspace_id == workspace_id), None)

    def _choose_holder(self, wishes: list[_Wish], listing: HostListing) -> None:
        self.vacate_first()
        found = [_find(wish.name, listing) for wish in wishes]
        homeless = [wish for wish, workspace in zip(wishes, found, strict=True) if not workspace]
        if self._first(listing) in found:
            self._give_first_to(ENVIRONMENT)  # A block names the first workspace itself, as the environment does.
        elif (holder := self._holder()) and any(wish.name == holder for wish in wishes):
            self._give_first_to(holder)
        elif homeless and homeless[0].name:
            self._give_first_to(homeless[0].name)
        elif homeless:
            self._first_is_kept_for = homeless[0].rank

    def _workspace_for(self, wish: _Wish, listing: HostListing) -> FakeHost:
        """A block whose host is not known yet only plans what is new, which any workspace can do."""
        if wish.name is None:
            return self._first(listing)
        if wish.name != self._holder() and (workspace := _find(wish.name, listing)):
            return workspace
        may_take_first = self._is_first_vacant and self._first_is_kept_for in (None, wish.rank)
        if may_take_first or wish.name == self._holder():
            self._give_first_to(wish.name)
            return self._first(listing)
        return self._hosts.workspace_named(wish.name)

    def _first(self, listing: HostListing) -> FakeHost:
        """This is the workspace that the environment names."""
        return _find(host_name(self._hosts.url), listing) or FakeHost(self._hosts.url)

    def _holder(self) -> str | None:
        with suppress(FileNotFoundError):
            return self._holder_file.read_text(encoding="utf-8", errors="replace").removesuffix("\n")
        return None

    def _give_first_to(self, name: str) -> None:
        self._is_first_vacant = False
        if name != self._holder():
            self._holder_file.parent.mkdir(parents=True, exist_ok=True)
            self._holder_file.write_text(f"{name}\n", encoding="utf-8")


def _find(name: str | None, listing: HostListing) -> FakeHost | None:
    if not name:
        return None
    for workspace in listing.workspaces:
        if name in (host_name(workspace.url), workspace.name, _name_by_id(workspace.workspace_id)):
            return workspace
        if name in hosts_of(workspace.workspace_id).values():
            return workspace
    if name == host_name(listing.account.url):
        return listing.account
    return None


def _name_by_id(workspace_id: str) -> str:
    return f"workspace_id:{workspace_id}"


def _wish_of(blocks: ProviderBlocks, arguments: BlockArguments) -> _Wish:
    values = arguments.values
    rank = blocks.rank_of(arguments.number)
    if arguments.number is None:
        seems_account = blocks.environment_is_account
    else:
        seems_account = blocks.blocks[arguments.number].seems_account

    name = _host_in(values)
    if "host" in values or "azure_workspace_resource_id" in values:
        is_account = is_account_host(name) if name else seems_account
    else:
        is_account = seems_account
    if not is_account:
        return _Wish(rank, wants_account=False, wants_workspace=True, name=name)
    if values.get("workspace_id", "none") == "none":  # The Databricks CLI writes "none" for no workspace.
        return _Wish(rank, wants_account=True, wants_workspace=False, name=None)
    workspace_id = values["workspace_id"]
    name = _name_by_id(workspace_id) if workspace_id else None
    return _Wish(rank, wants_account=True, wants_workspace=True, name=name)


def _host_in(values: Mapping[str, str | None]) -> str | None:
    if "host" in values:
        return values["host"] and (host_name(values["host"]) or ENVIRONMENT)
    if "azure_workspace_resource_id" in values:
        return values["azure_workspace_resource_id"] and values["azure_workspace_resource_id"].lower()
    if "profile" in values:
        return values["profile"] and f"profile:{values['profile']}"
    return ENVIRONMENT

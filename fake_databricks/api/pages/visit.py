"""This module holds what a page is made from, whether it is served or saved as a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from fake_databricks.account import Account
from fake_databricks.api.http.hosts import Host
from fake_databricks.workspace import Workspace


@dataclass(frozen=True)
class Visit:
    """A visit is one look at one page. Whoever makes the page holds the account's lock."""

    host: Host
    path: str
    query: Mapping[str, str]
    locate: Callable[[Host, str], str]
    """This gives the target of a link to an address on a host: a URL, or the name of a saved file."""
    is_saved: bool = False
    """A saved page has no server behind it, so it neither refreshes nor has a form."""

    @property
    def account(self) -> Account:
        return self.host.account

    @property
    def workspace(self) -> Workspace:
        """On the account's host, this is the first workspace."""
        return self.host if isinstance(self.host, Workspace) else self.host.first_workspace

    def link(self, *segments: object, on: Host | None = None, **query: object) -> str:
        """Gives the `href` of a page: `link("jobs", 7, page=2)` leads to `/jobs/7?page=2`. `on` names another host."""
        address = "/" + "/".join(map(str, segments))
        if given := {name: value for name, value in sorted(query.items()) if value}:
            address += "?" + urlencode(given, errors="replace")
        return self.locate(on or self.host, address)

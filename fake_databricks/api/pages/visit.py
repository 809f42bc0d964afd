"""This module holds what a page is made from, whether it is served or saved as a file."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast
from urllib.parse import urlencode

from fake_databricks.account import Account
from fake_databricks.api.http.hosts import Host
from fake_databricks.workspace import Workspace

Value = TypeVar("Value")


class Cleared(str):
    """This text is our own, or has been masked already. A template escapes it, but does not mask it again."""

    __slots__ = ()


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
    memory: dict[Hashable, Any] = field(default_factory=dict)
    """The visits of one save share this, since nothing changes between them."""

    @property
    def account(self) -> Account:
        return self.host.account

    @property
    def workspace(self) -> Workspace:
        """On the account's host, this is the first workspace."""
        return self.host if isinstance(self.host, Workspace) else self.host.first_workspace

    def link(self, *segments: object, on: Host | None = None, **query: object) -> Cleared:
        """Gives the `href` of a page: `link("jobs", 7, page=2)` leads to `/jobs/7?page=2`. `on` names another host."""
        return self._link_to(on or self.host, "/" + "/".join(map(str, segments)), query)

    def link_here(self, **query: object) -> Cleared:
        """Gives the `href` of this page with another query. It keeps the present filters, unless they are given."""
        filters = {name: self.query.get(name) for name in ("search", "show", "id", "refresh")}
        return self._link_to(self.host, self.path, filters | query)

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self.memory:
            self.memory[key] = make()
        return cast(Value, self.memory[key])

    def _link_to(self, host: Host, path: str, query: Mapping[str, object]) -> Cleared:
        given = {name: value for name, value in sorted(query.items()) if value}
        address = f"{path}?{urlencode(given, errors='replace')}" if given else path
        return Cleared(self.locate(host, address))

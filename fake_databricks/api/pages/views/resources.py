"""This module makes the pages of the kinds of resource, of one kind's list, and of one resource."""

from fake_databricks.account import Account
from fake_databricks.api.http.hosts import Host
from fake_databricks.api.pages.paging import filtered, paged
from fake_databricks.api.pages.rendering import Page, not_found
from fake_databricks.api.pages.views.contents import file_opening
from fake_databricks.api.pages.views.holdings import Holding, find_holding, holdings_of, slug_of
from fake_databricks.api.pages.visit import Visit


def resources_page(visit: Visit) -> Page:
    return Page("resources.html", holdings=holdings_of(visit, visit.workspace))


def kind_page(visit: Visit, slug: str, host: Host | None = None) -> Page:
    host = host or visit.workspace
    holdings = _of_kind(visit, host, slug)
    if not holdings:
        return not_found("There is no resource of this kind.")
    return _list_of(visit, host, holdings[0].kind)


def resource_page(visit: Visit, slug: str, key: str, host: Host | None = None) -> Page:
    host = host or visit.workspace
    for held in _of_kind(visit, host, slug):
        if held.key == key:
            return _page_of(visit, host, held)
    return not_found("There is no such resource. It may have been deleted.")


def pipelines_page(visit: Visit) -> Page:
    return _list_of(visit, visit.workspace, "pipeline")


def pipeline_page(visit: Visit, pipeline_id: str) -> Page:
    return page_by_id(visit, visit.workspace, "pipeline", pipeline_id)


def page_by_id(visit: Visit, host: Host, kind: str, held_id: str) -> Page:
    held = find_holding(visit, host, kind, held_id)
    return _page_of(visit, host, held) if held else not_found(f"There is no {kind} {held_id}.")


def _list_of(visit: Visit, host: Host, kind: str) -> Page:
    holdings = holdings_of(visit, host).get(kind, [])
    listing = filtered(visit, holdings, lambda held: f"{held.id} {held.name} {held.document}")
    return Page("kind.html", section=_section_of(host), kind=kind, listing=listing)


def _page_of(visit: Visit, host: Host, held: Holding) -> Page:
    if held.kind != "pipeline":
        content = file_opening(visit, held.read) if held.read else None
        return Page("resource.html", section=_section_of(host), held=held, content=content)
    pipelines = visit.workspace.pipelines
    return Page(
        "pipeline.html",
        section=_section_of(host),
        held=held,
        pipeline=pipelines.show(held.id),
        is_updating=not pipelines.is_idle(held.id),
        updates=paged(visit, pipelines.updates(held.id)),
    )


def _of_kind(visit: Visit, host: Host, slug: str) -> list[Holding]:
    return next((holdings for kind, holdings in holdings_of(visit, host).items() if slug_of(kind) == slug), [])


def _section_of(host: Host) -> str:
    """The paths of a host's resources start with this word."""
    return "account" if isinstance(host, Account) else "resources"

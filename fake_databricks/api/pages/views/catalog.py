"""This module makes the page of a metastore, or of any object in one."""

from fake_databricks.api.pages.paging import filtered
from fake_databricks.api.pages.rendering import Page, not_found
from fake_databricks.api.pages.views.contents import row_sample
from fake_databricks.api.pages.visit import Visit
from fake_databricks.core.errors import ApiError
from fake_databricks.hosted_metastore import HostedMetastore
from fake_databricks.services.catalog.securables import Securable, Topic

_SHOWN_TOPICS: tuple[Topic, ...] = (
    "aliases",
    "allowlists",
    "classification",
    "destinations",
    "federation policies",
    "objects",
    "policies",
    "versions",
)
"""A secret's value and a recipient's tokens are attached in the same way, and must never be shown."""


def catalog_page(visit: Visit) -> Page:
    """The query's `id` names the object. Without one, the page is that of the workspace's metastore."""
    if securable_id := visit.query.get("id"):
        for hosted in visit.account.metastores:
            if securable := hosted.metastore.tree.get(securable_id):
                return _page_of(visit, hosted, securable)
        return not_found("No metastore has an object with this id.")
    try:
        hosted = visit.workspace.hosted_metastore
    except ApiError as error:
        return not_found(error)
    return _page_of(visit, hosted, hosted.metastore.root)


def _page_of(visit: Visit, hosted: HostedMetastore, securable: Securable) -> Page:
    metastore = hosted.metastore
    tree = metastore.tree

    def text_of(each: Securable) -> str:
        columns = [column.name for column in each.columns]
        return f"{each.kind} {tree.full_name(each)} {each.info.get('owner')} {[*each.tags, *each.grants, *columns]}"

    return Page(
        "catalog.html",
        tree=tree,
        securable=securable,
        contents=filtered(visit, list(tree.descendants(securable)), text_of),
        sample=row_sample(visit, hosted, securable) if securable.kind == "table" and not securable.is_view else None,
        attachments={topic: securable.attached(topic) for topic in _SHOWN_TOPICS if securable.attached(topic)},
        history=[vars(commit) for commit in metastore.history.of(securable.id)],
        document=metastore.summary() if securable.kind == "metastore" else metastore.describe(securable),
    )

"""This module makes the account's pages, which every host serves."""

from fake_databricks.api.pages.rendering import Page
from fake_databricks.api.pages.views.holdings import holdings_of
from fake_databricks.api.pages.views.resources import kind_page, resource_page
from fake_databricks.api.pages.visit import Visit


def account_page(visit: Visit) -> Page:
    return Page("account.html", account=visit.account, holdings=holdings_of(visit, visit.account))


def account_kind_page(visit: Visit, slug: str) -> Page:
    return kind_page(visit, slug, visit.account)


def account_resource_page(visit: Visit, slug: str, key: str) -> Page:
    return resource_page(visit, slug, key, visit.account)

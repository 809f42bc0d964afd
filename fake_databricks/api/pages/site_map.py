"""This module says which function makes the page at each path."""

from collections.abc import Callable

from fake_databricks.api.pages import views
from fake_databricks.api.pages.rendering import Page

PAGES: dict[str, Callable[..., Page]] = {
    "/": views.overview,
    "/jobs/<int:job_id>/runs/<int:run_id>": views.run_page,
    "/catalog": views.catalog_page,
    "/account": views.account_page,
    "/journal": views.journal_page,
}
"""Each function takes the visit and the values in the path."""

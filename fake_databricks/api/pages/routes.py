"""These routes serve the pages."""

from collections.abc import Callable
from functools import partial

from flask import Response

from fake_databricks.api.http.exchange import RouteKind, current_exchange
from fake_databricks.api.http.hosts import Host
from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.api.pages.rendering import CONTENT_POLICY, Page, render
from fake_databricks.api.pages.site_map import PAGES
from fake_databricks.api.pages.visit import Visit

api = ServiceBlueprint("pages", "", route_kind=RouteKind.PAGE)


def _serve(make_page: Callable[..., Page], /, **path_values: object) -> Response:
    exchange = current_exchange()
    visit = Visit(exchange.host, exchange.path, exchange.query, _url)
    with exchange.host.lock:
        page = make_page(visit, **path_values)
        response = reply(render(visit, page), "text/html; charset=utf-8", page.status)
    response.headers["Content-Security-Policy"] = f"{CONTENT_POLICY}; frame-ancestors 'none'"
    return response


def _url(host: Host, address: str) -> str:
    return address if host is current_exchange().host else host.url + address


for _path, _make_page in PAGES.items():
    api.add_url_rule(_path, _make_page.__name__, partial(_serve, _make_page), methods=["GET", "OPTIONS"])

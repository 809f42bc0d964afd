"""This module makes the routes of a declared service from its operations."""

import re

from fake_databricks.api.http.clients import is_official_provider
from fake_databricks.api.http.exchange import current_exchange
from fake_databricks.api.http.hosts import Host
from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json
from fake_databricks.core.operations import PLACEHOLDER
from fake_databricks.core.shapes import conform_request
from fake_databricks.resources.binding import Binding, bindings_of, paths_of
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Scope, Service
from fake_databricks.resources.registry import Services, declaration_of
from fake_databricks.workspace import Workspace

_ONE_SEGMENT = "*"


def blueprint_of(name: str) -> ServiceBlueprint:
    service = declaration_of(name)
    blueprint = ServiceBlueprint(re.sub(r"\W", "_", name), "")
    for binding in bindings_of(service):
        operation = binding.operation
        for number, path in enumerate(paths_of(service, operation)):
            route = f"{operation.method} {_rule_for(service, path).removeprefix('/')}"
            blueprint.serves(route, operation, endpoint=f"{operation.name}_{number}")(DeclaredHandler(binding))
    return blueprint


def _rule_for(service: Service, path: str) -> str:
    """Turns `{name}` into `<name_0>`, or by its form into such as `projects/<name_1>/branches/<name_3>`."""

    def segments_for(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        segments = enumerate(_form_of(service, name))
        return "/".join(f"<{name}_{index}>" if text == _ONE_SEGMENT else text for index, text in segments)

    return PLACEHOLDER.sub(segments_for, path)


def _form_of(service: Service, argument: str) -> list[str]:
    return service.path_forms.get(argument, _ONE_SEGMENT).split("/")


class DeclaredHandler:
    """This handler makes a `Call` of a request, and has a binding serve it."""

    def __init__(self, binding: Binding) -> None:
        self.binding = binding

    def __call__(self, host: Host, arguments: Json, /, **segments: str) -> object:
        service = self.binding.service
        operation = self.binding.operation
        in_path = {}
        for name in operation.path_arguments:
            form = enumerate(_form_of(service, name))
            in_path[name] = "/".join(segments.get(f"{name}_{index}", text) for index, text in form)
        call = Call(
            host=host,
            services=_services_of(host, service.scope),
            scripts=host.scripts,
            declaration=service,
            operation=operation,
            arguments=arguments | conform_request(in_path, operation, [], checks_enums=True),
            api_version=current_exchange().path.split("/")[2],
            pager=paged,
            is_from_official_provider=is_official_provider(),
            is_reply_lost=current_exchange().is_reply_lost,
        )
        return self.binding.serve(call)


def _services_of(host: Host, scope: Scope) -> Services:
    if scope is Scope.METASTORE and isinstance(host, Workspace):
        return host.hosted_metastore.services
    if scope is Scope.ACCOUNT:
        return host.account.services
    return host.services

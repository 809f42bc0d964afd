"""These functions serve resources that work on other resources, or lie within a `parent` that a path names."""

from dataclasses import replace
from typing import TypeVar

from fake_databricks.core.json_objects import Json
from fake_databricks.resources.call import Call

Host = TypeVar("Host")


def call_on(call: Call[Host], resource_name: str) -> Call[Host]:
    """Gives the same call, as one whose `collection`, `shown` and `begin` are another resource's."""
    return replace(call, declaration=call.services[resource_name].resource)


def list_children(call: Call[Host], parent: str) -> Json | list[Json]:
    """Serves the listing of a resource whose id is its path, such as `projects/shop/branches/dev`."""
    call.services.check_references(call.resource, {"parent": parent}, before={})
    return call.page(call.collection.ids(parent), str, call.shown)

"""The declarations, their index and the operation tables agree with each other and with the SDK."""

import ast
import inspect
from collections import Counter
from pathlib import Path

import pytest

import declared_index
import operation_tables
from declared import RESOURCES, SERVICES, name_of
from fake_databricks.api.routes import find_route
from fake_databricks.core.declared import INDEX_FILE
from fake_databricks.core.operations import FOLDER, PLACEHOLDER, service_names
from fake_databricks.resources.binding import bindings_of
from fake_databricks.resources.registry import resource_of
from fake_databricks.resources.schema import operations_of, schema_of

RELEASED_KINDS = {
    "alerts": "alert",
    "cluster-policies": "cluster policy",
    "clusters": "cluster",
    "dashboards": "dashboard",
    "global-init-scripts": "global init script",
    "instance-pools": "instance pool",
    "pipelines": "pipeline",
    "queries": "query",
    "repos": "repo",
    "sql/warehouses": "sql warehouse",
}


def test_the_index_is_current():
    assert declared_index.render() == INDEX_FILE.read_text()


@pytest.mark.parametrize("service", service_names())
def test_a_table_is_current(service):
    assert operation_tables.render(service) == (FOLDER / f"{service}.json").read_text()


def test_the_released_resources_keep_their_names_and_kinds():
    assert {name: resource_of(name).inventory_kind for name in RELEASED_KINDS} == RELEASED_KINDS


def test_no_name_or_kind_is_declared_twice():
    names = Counter(service.name for service in SERVICES)
    kinds = Counter(resource.inventory_kind for resource in RESOURCES)
    assert [each for each, count in [*names.items(), *kinds.items()] if count > 1] == []


@pytest.mark.parametrize("service", SERVICES, ids=name_of)
def test_each_operation_is_reached_by_its_path(service):
    for binding in bindings_of(service):
        path = PLACEHOLDER.sub(lambda found: service.path_forms.get(found[1], "*"), binding.operation.path)
        match = find_route(binding.operation.method, path.replace("*", "1"))
        assert match.route.view.operation == binding.operation


@pytest.mark.parametrize("service", SERVICES, ids=name_of)
def test_a_function_uses_each_argument_that_it_takes(service):
    """Naming an argument is what makes it count as served."""
    for binding in bindings_of(service):
        assert set(binding.named_arguments) <= binding.operation.arguments.keys(), binding.operation.name
        code = binding.function.__code__ if inspect.isfunction(binding.function) else binding.function.func.__code__
        functions = ast.walk(ast.parse(Path(code.co_filename).read_text()))
        used = {
            node.id
            for function in functions
            if isinstance(function, ast.FunctionDef | ast.Lambda) and function.lineno == code.co_firstlineno
            for node in ast.walk(function)
            if isinstance(node, ast.Name)
        }
        assert set(binding.named_arguments) <= used, binding.operation.name


@pytest.mark.parametrize("resource", RESOURCES, ids=name_of)
def test_a_declaration_names_only_what_the_sdk_has(resource):
    arguments = {name for operation in operations_of(resource).values() for name in operation.arguments}
    assert {*resource.no_effect, *resource.filters} <= arguments
    fields = {*resource.required, *resource.fixed, *resource.references, *resource.changeable, *resource.defaults}
    assert fields <= schema_of(resource).fields
    for reference in resource.references.values():
        assert resource_of(reference.resource).scope is resource.scope

"""Invented requests reach the services of securables while objects exist, so that they get past the first lookup."""

import json

import pytest

from declared import send_operation
from declared_index import all_declarations
from fake_databricks import FakeDatabricks
from fake_databricks.core.operations import table_of
from fake_databricks.resources.binding import bindings_of
from securables import CALLS, TABLE, make_all
from stress.test_fuzzed_declarations import invented, some_of

SERVICES = [service for module, service in all_declarations() if ".catalog." in module or ".sharing." in module]
PATH_VALUES = {
    "full_name": (TABLE, "x"),
    "version": ("1",),
    "securable_type": ("catalog", "table"),
    "on_securable_type": ("catalog",),
    "artifact_type": ("INIT_SCRIPT",),
}


@pytest.mark.parametrize("service", SERVICES, ids=lambda service: service.name)
def test_every_operation_on_objects_that_exist(service, chance, effort):
    with FakeDatabricks({"clock": "manual"}) as fake:
        make_all(fake)
        path_values = PATH_VALUES | {"metastore_id": (fake.workspace.metastore.root.id,)}
        for binding in sorted(bindings_of(service), key=lambda binding: binding.operation.method == "DELETE"):
            operation = binding.operation
            table = table_of(operation.service)
            valid = CALLS.get(operation.path.rpartition("/")[2], {})
            for number in range(effort(10, 300)):
                arguments = {name: invented(operation.arguments[name], table, chance) for name in operation.required}
                arguments |= valid | ({"name": f"new_{number}"} if valid else {})
                arguments |= some_of(operation.arguments, table, chance)
                arguments.pop("new_name", None)  # The other calls would no longer find the object.
                values = [chance.choice(path_values.get(name, ("x", "x", "1"))) for name in operation.path_arguments]
                response = send_operation(fake, service, operation, values, body=json.dumps(arguments))
                assert response.status != 500, (operation.name, values, arguments, fake.journal.problems[-1:])
        fake.journal.problems.clear()

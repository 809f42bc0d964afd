"""No declared operation gives a 500, or changes anything when it refuses, also once it has a document to work on."""

import json

import pytest

from declared import SERVICES, DeclaredApi, all_that_is_held, furnish, name_of, send_operation
from fake_databricks import FakeDatabricks
from fake_databricks.core.operations import table_of
from fake_databricks.resources.binding import bindings_of
from invented_values import invented, some_of
from mutations import spoiled_document


@pytest.mark.parametrize("service", SERVICES, ids=name_of)
def test_every_operation_on_its_example(service, chance, effort):
    with FakeDatabricks({"clock": "manual"}) as fake:
        address = []
        valid = {}
        if getattr(service, "example", None):
            furnish(fake)
            api = DeclaredApi(fake, service)
            example = api.example()
            address = api.address(api.create(example))
            valid = example | dict(zip((*service.id.within, service.id.field), address, strict=True))
            valid |= dict.fromkeys(service.envelopes, example)
            fake.clock.advance("1s")

        # The delete comes last, so that the others find the document.
        for binding in sorted(bindings_of(service), key=lambda binding: binding.role == "delete"):
            operation = binding.operation
            table = table_of(operation.service)
            served = {
                name: each for name, each in operation.arguments.items() if name not in binding.unserved_arguments
            }
            for _ in range(effort(12, 600)):
                arguments = {name: valid[name] for name in served if name in valid}
                for name in operation.required:
                    arguments.setdefault(name, invented(operation.arguments[name], table, chance))
                if chance.random() < 0.3:
                    arguments = spoiled_document(arguments, chance)
                else:
                    arguments |= some_of(served, table, chance)
                values = [*address, *(chance.choice(("1", "x", "main.default.orders")) for _ in range(5))]
                if operation.path_arguments == ["parent"] and "parent" in valid:
                    values = [valid["parent"]]
                before = all_that_is_held(fake)
                response = send_operation(fake, service, operation, values, body=json.dumps(arguments))
                bugs = [problem for problem in fake.journal.problems if "has a bug" in problem]
                assert response.status != 500 and not bugs, (operation.name, arguments, bugs)
                if response.status >= 400:
                    assert all_that_is_held(fake) == before, (operation.name, arguments, response.data)
        fake.journal.problems.clear()

"""No declared operation gives a 500, or changes anything when it refuses, also once it has a document to work on."""

import json
from copy import deepcopy

import pytest

from declared import SERVICES, DeclaredApi, furnish, name_of, send_operation
from fake_databricks import FakeDatabricks
from fake_databricks.core.operations import table_of
from fake_databricks.resources.binding import bindings_of
from mutations import ODD_NUMBERS, ODD_TEXTS, WRONG, spoiled_document

MAX_DEPTH = 4


def invented(field_type, table, chance, depth=0):
    """Invents a value of the right type, since the wrong ones never get past the check of types."""
    if isinstance(field_type, list):
        return [invented(field_type[0], table, chance, depth + 1) for _ in range(chance.choice((0, 1, 2)))]
    if isinstance(field_type, dict):
        return {chance.choice(("x", *ODD_TEXTS)): invented(field_type["*"], table, chance, depth + 1)}
    if field_type in table.models:
        return some_of(table.models[field_type], table, chance, depth + 1)
    numbers = (0, 1, *ODD_NUMBERS)
    choices = {"integer": numbers, "number": numbers, "boolean": (True, False), "any": WRONG, **table.enums}
    return chance.choice(choices.get(field_type, ("x", "x", "main.default.orders", *ODD_TEXTS)))


def some_of(fields, table, chance, depth=0):
    share = chance.choice((0.1, 0.4, 0.9)) if depth < MAX_DEPTH else 0
    return {name: invented(each, table, chance, depth) for name, each in fields.items() if chance.random() < share}


def all_that_is_held(fake):
    account = fake.account
    owners = [account, *account.workspaces.values(), *account.metastores]
    collections = [collection for owner in owners for collection in owner.services.collections.values()]
    documents = {(each, key): deepcopy(each.get(key)) for each in collections for key in each.ids_with_trashed()}
    return documents, account.inventory()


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

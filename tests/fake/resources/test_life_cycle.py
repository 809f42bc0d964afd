"""Every declared resource is taken through its life by its example."""

import pytest

from declared import WITH_A_LIFE_CYCLE, DeclaredApi, furnish, name_of, operation_of
from fake_databricks import FakeDatabricks
from fake_databricks.resources.schema import MASK_ARGUMENTS, schema_of


def those(condition):
    return pytest.mark.parametrize("resource", list(filter(condition, WITH_A_LIFE_CYCLE)), ids=name_of)


@pytest.fixture
def api(resource):
    with FakeDatabricks({"clock": "manual"}) as fake:
        furnish(fake)
        yield DeclaredApi(fake, resource)


def holds(shown, sent):
    """A service may add fields at any depth."""
    if isinstance(sent, dict):
        return isinstance(shown, dict) and all(holds(shown.get(name), value) for name, value in sent.items())
    if isinstance(sent, list):
        return isinstance(shown, list) and len(shown) == len(sent) and all(map(holds, shown, sent))
    return shown == sent


@those(lambda resource: True)
def test_create_read_list_update_and_delete(api, resource):
    document = api.example()
    parents = [document[field] for field in resource.id.within]
    others = len(api.listed(parents)) if api.operation("list") else 0
    document_id = api.create(document)
    address = api.address(document_id)
    api.fake.clock.advance("1s")
    readable = {name: value for name, value in document.items() if name not in resource.also_kept}
    assert holds(api.read(address), readable)
    assert (resource.inventory_kind, document_id) in set(api.services.inventory())
    if api.operation("list"):
        assert len(api.listed(parents)) == others + 1

    if api.operation("update"):
        assert not holds(api.read(address), resource.example.change), "the example's change changes nothing"
        response = api.update(address, document, resource.example.change)
        assert response.status == 200, response.data
        api.fake.clock.advance("1s")
        assert holds(api.read(address), readable | resource.example.change)

    if api.operation("delete"):
        response = api.send("delete", address)
        assert response.status == 200, response.data
        assert (resource.inventory_kind, document_id) not in set(api.services.inventory())
        if api.operation("list"):
            assert len(api.listed(parents)) == others
        if api.operation("get") and not resource.has_trash:
            assert api.send("get", address).status == resource.missing_error("").status


def is_named_by_its_client(resource):
    return resource.id.form == "given" and resource.id.field not in resource.read_only


@those(lambda resource: resource.has_unique_names or is_named_by_its_client(resource))
def test_a_name_is_taken_only_once(api, resource):
    document = api.example()
    document_id = api.create(document)
    before = api.collection.all()
    assert api.send("create", api.address(document_id), document).status in (400, 409)
    assert api.collection.all() == before


@those(lambda resource: is_named_by_its_client(resource) and resource.id.field in resource.example.document)
def test_an_id_with_a_slash_is_refused_unless_a_request_can_name_it(api, resource):
    document = api.example()
    document[resource.id.field] += "/more"
    address = [document[field] for field in (*resource.id.within, resource.id.field)]
    before = list(api.collection.ids())
    response = api.send("create", address, document)
    if response.status == 200:
        assert api.send("delete", address).status == 200
    else:
        assert response.status in (400, 501)
        api.fake.journal.problems.clear()
    assert api.collection.ids() == before


@those(lambda resource: resource.methods.update)
def test_an_update_leaves_what_it_cannot_change(api, resource):
    """A client's values for the service's own fields are never taken."""
    document = api.example()
    document_id = api.create(document)
    api.fake.clock.advance("1s")
    before = api.collection.get(document_id)
    own_texts = [name for name in api.collection.own_fields(document_id) if isinstance(before.get(name), str)]
    address_fields = (*resource.id.within, resource.id.field)
    forged = {name: "FORGED" for name in own_texts if name not in address_fields}

    api.update(api.address(document_id), document | forged, resource.example.change)
    after = api.collection.get(document_id)
    assert "FORGED" not in after.values()
    assert before.keys() - schema_of(resource).on_update.keys() <= after.keys()


def has_a_mask(resource):
    operation = operation_of(resource, "update")
    return operation and any(name in operation.arguments for name in MASK_ARGUMENTS)


@those(has_a_mask)
def test_a_misspelt_mask_is_refused(api, resource):
    document = api.example()
    document_id = api.create(document)
    api.fake.clock.advance("1s")
    before = api.collection.get(document_id)
    assert api.update(api.address(document_id), document, resource.example.change, mask="no_such_field").status == 400
    assert api.collection.get(document_id) == before


@those(lambda resource: resource.on_create)
def test_a_long_create_follows_the_clock(api, resource):
    document = api.example()
    api.fake.scripts.add(match={"resource": resource.name}, states=[{"PENDING": "5m"}])
    document_id = api.create(document)
    api.fake.clock.advance("299s")
    assert holds(api.collection.get(document_id), resource.on_create.working)
    api.fake.clock.advance("1s")
    assert holds(api.collection.get(document_id), resource.on_create.done)


@those(lambda resource: resource.on_create)
def test_a_long_create_can_be_scripted_to_fail(api, resource):
    document = api.example()
    api.fake.scripts.add(match={"resource": resource.name}, result="FAILED", error="No capacity")
    document_id = api.create(document)
    api.fake.clock.advance("1s")
    assert holds(api.collection.get(document_id), resource.on_create.failed("No capacity"))

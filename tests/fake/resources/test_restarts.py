"""Every declared resource is kept by `serve --state`, in whichever scope it lives."""

import pytest

from declared import WITH_A_LIFE_CYCLE, DeclaredApi, furnish, name_of
from kept import KeptFake, no_room_for_records


def has_fields(document, fields):
    """None stands for a field that is taken out."""
    return all(document.get(name) == value for name, value in fields.items())


@pytest.mark.parametrize("resource", WITH_A_LIFE_CYCLE, ids=name_of)
def test_an_example_outlasts_a_refused_write_and_a_restart(tmp_path, resource):
    with KeptFake(tmp_path, {"clock": "manual"}) as fake:
        furnish(fake)
        api = DeclaredApi(fake, resource)
        document = api.example()
        inventory = fake.account.inventory()
        with no_room_for_records(), pytest.raises(AssertionError, match="could not store"):
            api.create(document)
        assert fake.account.inventory() == inventory

        document_id = api.create(document)
        address = api.address(document_id)
        shown = api.read(address)
        inventory = fake.account.inventory()
        fake.restart()
        api = DeclaredApi(fake, resource)
        assert api.read(address) == shown
        assert fake.account.inventory() == inventory

        if resource.on_create:
            assert has_fields(api.collection.get(document_id), resource.on_create.working)
            fake.clock.advance("1s")
            assert has_fields(api.collection.get(document_id), resource.on_create.done)

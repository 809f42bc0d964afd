"""Every declared resource has a page, though no page knows of it."""

import html

import pytest

from declared import WITH_A_LIFE_CYCLE, DeclaredApi, furnish, name_of
from fake_databricks import FakeDatabricks


@pytest.mark.parametrize("resource", WITH_A_LIFE_CYCLE, ids=name_of)
def test_an_example_is_on_the_saved_pages(resource, tmp_path):
    with FakeDatabricks({"clock": "manual"}) as fake:
        furnish(fake)
        api = DeclaredApi(fake, resource)
        document_id = api.create(api.example())
        findings = fake.findings
        fake.save_pages(tmp_path)
        assert fake.findings == findings
    name = api.collection.subject_of(api.collection.get(document_id)).name
    assert any(f"<h1>{name}</h1>" in html.unescape(page.read_text()) for page in tmp_path.iterdir())

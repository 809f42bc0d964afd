import pytest


@pytest.fixture
def client(fake_workspace):
    """All that the SDK sends is valid, so none of it may be flagged as unknown."""
    yield fake_workspace.client()
    calls = [call for call in fake_workspace.journal if "/workspace/" not in call.path]
    assert [(call.path, call.unknown_fields) for call in calls if call.unknown_fields] == []


@pytest.fixture
def ada(fake_workspace, api):
    """Gives the client of a user who has no privileges."""
    api("POST 2.0/preview/scim/v2/Users", {"userName": "ada@example.com"})
    with fake_workspace.workspace.lock, fake_workspace.workspace.identity.acting_as("ada@example.com"):
        token = fake_workspace.workspace.credentials.create("ada@example.com", {})["token_value"]
    return fake_workspace.client(token=token)


@pytest.fixture
def orders(api):
    api.sql("CREATE TABLE main.default.orders (id BIGINT NOT NULL, note STRING)")
    return "main.default.orders"

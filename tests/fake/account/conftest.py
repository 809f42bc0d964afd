import pytest


@pytest.fixture
def account(fake_workspace):
    return fake_workspace.account_client()


@pytest.fixture
def client(fake_workspace):
    return fake_workspace.client()

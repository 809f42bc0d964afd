"""This module builds modules with several provider blocks, and reads where their resources have landed."""

import socket
from contextlib import contextmanager

import pytest

ACCOUNT_ID = "22222222-2222-4222-8222-222222222222"
ACCOUNT = ('host = "https://accounts.invalid"', f'account_id = "{ACCOUNT_ID}"')


def block(alias, *lines):
    """Builds a provider block. With no alias, it is the default one."""
    if alias:
        lines = (f'alias = "{alias}"', *lines)
    return 'provider "databricks" {\n' + "\n".join(lines) + "\n}\n"


def resource(kind, label, alias, *lines):
    if alias:
        lines = (f"provider = databricks.{alias}", *lines)
    return f'resource "databricks_{kind}" "{label}" {{\n' + "\n".join(lines) + "\n}\n"


def scope(name, alias=None, *lines):
    return resource("secret_scope", name, alias, f'name = "{name}"', *lines)


def scopes_by_workspace(fake):
    """Returns the names of the secret scopes in each workspace, by the workspace's name."""
    return {
        workspace.name: sorted(name for kind, name in workspace.inventory() if kind == "secret scope")
        for workspace in fake.account.workspaces.values()
    }


@contextmanager
def unheard_port():
    """Yields the URL of a port that must hear nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# With `auto`, the result would depend on what this machine happens to hold.
os.environ.setdefault("TOFU_HARNESS_PROVIDER", "builtin")
os.environ["CHECKPOINT_DISABLE"] = "1"

pytest_plugins = ["pytester"]


@pytest.fixture
def client(fake_workspace):
    return fake_workspace.client()


@pytest.fixture
def api(fake_workspace):
    from support import Api

    return Api(fake_workspace)

import shutil

import pytest

from lane_support import PLACEHOLDER, Clone, Forge, bare_machine
from support import ROOT

PUBLISHED_FOLDERS = ("action", "fake_databricks", "harness", "requirements")
PUBLISHED_FILES = (".pre-commit-hooks.yaml", "LICENSE", "README.md", "action.yml", "pyproject.toml")


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A repository that holds this project as it is in the working tree."""
    project = Clone(tmp_path_factory.mktemp("published project"))
    for name in PUBLISHED_FOLDERS:
        shutil.copytree(ROOT / name, project.folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in PUBLISHED_FILES:
        shutil.copy(ROOT / name, project.folder)
    project.commit({})
    return project.folder


@pytest.fixture(scope="session")
def machine(tmp_path_factory, published):
    """The environment of a user's machine. Its git takes the examples' placeholder to mean `published`."""
    folder = tmp_path_factory.mktemp("machine")
    return bare_machine(folder) | {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{published.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": f"https://github.com/{PLACEHOLDER}",
        "PIP_CONSTRAINT": (ROOT / "requirements/dev.txt").as_uri(),
        # To save time, only what is imported gets compiled, and the result is kept from one job to the next.
        "PIP_COMPILE": "false",
        "PYTHONPYCACHEPREFIX": str(folder / "compiled"),
    }


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path / "forge")

"""This environment really has the oldest versions that the package allows."""

from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.version import Version


@pytest.mark.parametrize("requirement", map(Requirement, metadata.requires("fake-databricks")), ids=str)
def test_the_installed_version_is_of_the_floors_series(requirement):
    """For `>=2.1` that is some 2.1.x, since 2.1.0 itself may have been withdrawn."""
    [floor] = [Version(each.version).release for each in requirement.specifier if each.operator == ">="]
    installed = Version(metadata.version(requirement.name)).release
    assert installed[: len(floor)] == floor

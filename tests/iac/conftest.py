import pytest

from tofu_harness.cache import conda_package
from tofu_harness.tofu.toolchain import find_tofu


@pytest.fixture(params=["OpenTofu", "Terraform"])
def either_tool(request):
    tool = find_tofu(conda_package("terraform", "1.15.5") / "bin/terraform" if request.param == "Terraform" else None)
    assert tool.product == request.param
    return tool.path

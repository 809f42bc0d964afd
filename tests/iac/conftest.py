import pytest

from hosts import unheard_port
from tofu_harness.tofu.conda import conda_package
from tofu_harness.tofu.toolchain import find_tofu


@pytest.fixture(params=["OpenTofu", "Terraform"])
def either_tool(request):
    tool = find_tofu(conda_package("terraform", "1.15.5") / "bin/terraform" if request.param == "Terraform" else None)
    assert tool.product == request.param
    return tool.path


@pytest.fixture
def bystander():
    with unheard_port() as url:
        yield url


@pytest.fixture
def cli(workspace_cli, tmp_path):
    workspace_cli.environment["XDG_STATE_HOME"] = str(tmp_path / ".state")
    return workspace_cli


@pytest.fixture
def apply(cli):
    def run(path, mode="amend", *flags, code=0, **environment):
        arguments = ("tofu-harness", "apply", path, "--mode", mode, "--poll-interval", "0.01", *flags)
        done = cli.run(*arguments, environment=environment)
        assert done.exit_code == code and "Traceback" not in done.output, done.output
        return done.output

    return run

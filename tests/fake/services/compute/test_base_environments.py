"""A base environment is built by a long operation, and can be made the default."""

import pytest
from databricks.sdk.common.types.fieldmask import FieldMask
from databricks.sdk.errors import NotFound
from databricks.sdk.service.environments import DefaultWorkspaceBaseEnvironment, WorkspaceBaseEnvironment

DEFAULT = "default-workspace-base-environment"
SCIENCE = WorkspaceBaseEnvironment(display_name="Science", filepath="/Workspace/Shared/science.yaml")


def test_an_environment_is_built_and_made_the_default(client):
    environments = client.environments
    environments.create_workspace_base_environment(SCIENCE, request_id="once")
    built = environments.create_workspace_base_environment(SCIENCE, request_id="once").wait()
    assert (built.status.value, built.is_default) == ("CREATED", False)

    def make_default(name):
        defaults = DefaultWorkspaceBaseEnvironment(cpu_workspace_base_environment=name)
        mask = FieldMask(["cpu_workspace_base_environment"])
        environments.update_default_workspace_base_environment(DEFAULT, defaults, mask)

    make_default(built.name)
    assert [each.is_default for each in environments.list_workspace_base_environments()] == [True]
    with pytest.raises(NotFound):
        make_default("workspace-base-environments/absent")
    make_default(None)
    assert environments.get_default_workspace_base_environment(DEFAULT).cpu_workspace_base_environment is None


def test_a_build_can_be_scripted_to_fail(client, fake_workspace):
    fake_workspace.scripts.add(
        match={"resource": "workspace-base-environments"}, result="FAILED", error="No such package"
    )
    with pytest.raises(Exception, match="No such package"):
        client.environments.create_workspace_base_environment(SCIENCE).wait()

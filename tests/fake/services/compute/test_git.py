"""Repos stand in the workspace tree, and Git credentials belong to one principal."""

import pytest
from databricks.sdk.errors import InvalidParameterValue, NotFound, ResourceAlreadyExists
from databricks.sdk.service.workspace import ObjectType

URL = "https://git.example.com/team/etl.git"


def test_a_repo_is_a_folder_of_the_tree(client):
    repo = client.repos.create(URL, "github")
    status = client.workspace.get_status("/Repos/admin@example.com/etl")
    assert (status.object_type, status.object_id) == (ObjectType.REPO, repo.id)
    with pytest.raises(ResourceAlreadyExists):
        client.repos.create(URL, "gitHub", path=repo.path)
    client.repos.create(URL, "gitHub", path="/Shared/etl")
    assert [each.id for each in client.repos.list(path_prefix="/Workspace/Repos")] == [repo.id]
    client.repos.delete(repo.id)
    with pytest.raises(NotFound):
        client.workspace.get_status(repo.path)


@pytest.mark.parametrize("path", ["/Shared/taken", "/Users/stranger@example.com/etl"])
def test_a_repo_is_made_although_it_can_have_no_folder(client, path):
    client.workspace.mkdirs("/Shared/taken")
    repo_id = client.repos.create(URL, "gitHub", path=path).id
    assert client.repos.get(repo_id).path == path
    client.repos.delete(repo_id)
    assert client.workspace.get_status("/Shared/taken").object_type == ObjectType.DIRECTORY


@pytest.mark.parametrize("wrong", [{"url": "git@example.com:etl.git"}, {"provider": "banana"}, {"path": "etl"}])
def test_a_repo_that_cannot_be_is_refused(client, wrong):
    with pytest.raises(InvalidParameterValue):
        client.repos.create(**{"url": URL, "provider": "gitHub"} | wrong)
    assert list(client.workspace.list("/Repos")) == []


def test_a_repo_is_on_a_branch_or_at_a_tag(client):
    repo_id = client.repos.create(URL, "gitHub").id
    client.repos.update(repo_id, tag="v1")
    assert client.repos.get(repo_id).branch is None
    client.repos.update(repo_id, branch="next")
    with pytest.raises(InvalidParameterValue):
        client.repos.update(repo_id, branch="a", tag="b")
    with pytest.raises(NotFound):
        client.repos.update(repo_id, branch="a", git_credential_id=1)
    assert client.repos.get(repo_id).branch == "next"


def test_one_credential_is_the_default_of_its_provider(client, api, fake_workspace):
    credentials = client.git_credentials
    first = credentials.create("gitHub", name="first", personal_access_token="open sesame")
    second = credentials.create("gitHub", name="second")
    assert (first.is_default_for_provider, second.is_default_for_provider) == (True, False)
    credentials.update(second.credential_id, "gitHub", is_default_for_provider=True)
    assert [each.name for each in credentials.list() if each.is_default_for_provider] == ["second"]
    with pytest.raises(InvalidParameterValue, match="cannot be set to false"):
        credentials.update(second.credential_id, "gitHub", is_default_for_provider=False)
    with pytest.raises(InvalidParameterValue, match="cannot be changed"):
        credentials.update(second.credential_id, "gitLab")
    assert "sesame" not in str([api("GET 2.0/git-credentials"), *(call.body for call in fake_workspace.journal)])


def test_a_service_principals_credential_is_its_own(client):
    principal_id = int(client.service_principals.create(display_name="deployer").id)
    credential_id = client.git_credentials.create("gitLab", principal_id=principal_id).credential_id
    assert list(client.git_credentials.list()) == []
    with pytest.raises(NotFound):
        client.git_credentials.get(credential_id)
    assert client.git_credentials.get(credential_id, principal_id=principal_id).git_provider == "gitLab"

"""These tests cover who may do what with secrets, job permissions and tokens."""

import base64
import time

import pytest
from databricks.sdk.errors import (
    InvalidParameterValue,
    PermissionDenied,
    ResourceAlreadyExists,
    ResourceDoesNotExist,
    Unauthenticated,
)
from databricks.sdk.service.iam import AccessControlRequest, PermissionLevel
from databricks.sdk.service.workspace import AclPermission

ANA = "ana@example.com"
pytestmark = pytest.mark.fake_workspace(
    users=[ANA],
    groups={"analysts": [ANA]},
    tokens={"anas-token": ANA, "admins-token": None},
    oauth_clients={"robot": "robot-secret"},
)


def test_secrets_are_kept_guarded_and_never_journalled(fake_workspace, client, api):
    secrets = client.secrets
    anas_secrets = fake_workspace.client(token="anas-token").secrets
    secrets.create_scope("Hooks")
    secrets.put_secret("hooks", "url", string_value="the-private-value")
    with pytest.raises(ResourceAlreadyExists):
        secrets.create_scope("hooks")
    with pytest.raises(PermissionDenied):
        anas_secrets.get_secret("hooks", "url")
    secrets.put_acl("hooks", "analysts", AclPermission.READ)
    assert base64.b64decode(anas_secrets.get_secret("hooks", "url").value) == b"the-private-value"
    with pytest.raises(PermissionDenied):
        anas_secrets.delete_secret("hooks", "url")
    assert [acl.principal for acl in secrets.list_acls("hooks")] == ["admin@example.com", "analysts"]
    api.job(description="the-private-value")
    assert b"the-private-value" not in api.send("GET /_fake/journal").data
    assert "MALFORMED" in api.refusal("POST 2.0/secrets/put", {"scope": "hooks", "key": "k"})
    assert "exceed" in api.refusal(
        "POST 2.0/secrets/put", {"scope": "hooks", "key": "k", "string_value": "x" * 131_073}
    )
    secrets.delete_scope("hooks")
    with pytest.raises(ResourceDoesNotExist):
        list(secrets.list_secrets("hooks"))


def test_job_permissions_keep_exactly_one_owner(client, api):
    def direct_levels():
        entries = client.permissions.get("jobs", job_id).access_control_list
        return {
            each.user_name or each.group_name: held.permission_level.value
            for each in entries
            for held in each.all_permissions
            if not held.inherited
        }

    job_id = str(api.job())
    viewers = AccessControlRequest(group_name="analysts", permission_level=PermissionLevel.CAN_VIEW)
    client.permissions.update("jobs", job_id, access_control_list=[viewers])
    assert direct_levels() == {"admin@example.com": "IS_OWNER", "analysts": "CAN_VIEW"}
    for wrong in (viewers, AccessControlRequest(group_name="analysts", permission_level=PermissionLevel.IS_OWNER)):
        with pytest.raises(InvalidParameterValue, match="owner"):
            client.permissions.set("jobs", job_id, access_control_list=[wrong])
    client.permissions.set(
        "jobs",
        job_id,
        access_control_list=[AccessControlRequest(user_name=ANA, permission_level=PermissionLevel.IS_OWNER)],
    )
    assert direct_levels() == {ANA: "IS_OWNER"}
    assert client.jobs.get(int(job_id)).run_as_user_name == ANA
    assert len(client.jobs.get_permission_levels(job_id).permission_levels) == 4


def test_tokens_expire_on_the_clock_but_not_because_a_run_was_polled(fake_workspace, client, api):
    robot = fake_workspace.client(auth_type="oauth-m2m", client_id="robot", client_secret="robot-secret")
    assert robot.current_user.me().active
    fake_workspace.scripts.add(states=[{"RUNNING": "2h"}])
    api.finish(api.start(api.job()))
    brief = client.tokens.create(lifetime_seconds=7200)
    revoked = client.tokens.create()
    client.tokens.delete(revoked.token_info.token_id)
    assert robot.current_user.me().active
    assert api.send("GET 2.2/jobs/list", token=revoked.token_value).status == 401

    fake_workspace.clock.advance("1h")
    with pytest.raises(Unauthenticated, match="expired"):
        robot.current_user.me()
    assert api.send("GET 2.2/jobs/list", token=brief.token_value).status == 200
    fake_workspace.clock.advance("1h")
    assert api.send("GET 2.2/jobs/list", token=brief.token_value).status == 401
    assert list(client.tokens.list()) == []


def test_the_official_provider_alone_is_told_an_expiry_in_real_time(fake_workspace, api):
    provider = {"User-Agent": "databricks-tf-provider/1.128.0 databricks-sdk-go/0.1"}
    before = int(time.time() * 1000)
    told = api("POST 2.0/token/create", {"lifetime_seconds": 60}, headers=provider)["token_info"]
    assert told["creation_time"] >= before and told["expiry_time"] == told["creation_time"] + 60_000
    assert api("GET 2.0/token/list", headers=provider) == {"token_infos": [told]}
    assert api("GET 2.0/token/list")["token_infos"][0]["expiry_time"] == fake_workspace.clock.now + 60_000

    fake_workspace.clock.advance("60s")
    assert api("GET 2.0/token/list", headers=provider) == {}

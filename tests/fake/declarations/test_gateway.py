"""The AI Gateway's services are securables, keep no keys, and honour etags."""

import pytest

SERVICES = "2.1/unity-catalog/model-provider-services"
CREATE = f"POST {SERVICES}?model_provider_service_id=OpenAI&parent=schemas/main."
SERVICE = f"{SERVICES}/main.default.openai"
CONFIG = {"openai": {"direct": {"api_key": {"plaintext": "hush-hush"}}}}


def test_a_service_lies_in_a_schema_and_keeps_no_key(api, fake_workspace):
    assert api.refusal(f"{CREATE}absent", {"config": CONFIG}).startswith("404 SCHEMA_DOES_NOT_EXIST")
    created = api(f"{CREATE}default", {"config": CONFIG})
    assert created["effective_owner"] == "admin@example.com"
    assert "hush" not in str([created, fake_workspace.journal.to_json()])
    change = {"changes": [{"principal": "account users", "add": ["EXECUTE"]}]}
    assert api("PATCH 2.1/unity-catalog/permissions/model_provider_service/main.default.openai", change)


def test_a_stale_etag_is_refused(api):
    etag = api(f"{CREATE}default", {"config": CONFIG})["etag"]
    api(f"PATCH {SERVICE}?update_mask=comment&etag={etag}", {"comment": "New"})
    assert api.refusal(f"DELETE {SERVICE}?etag={etag}").startswith("409 ABORTED")
    api(f"DELETE {SERVICE}")


@pytest.mark.fake_workspace(users=["ana@example.com"], tokens={"admins-token": None, "anas-token": "ana@example.com"})
def test_only_its_owner_updates_a_service(api):
    api(f"{CREATE}default", {"config": CONFIG})
    api.sql("GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO `ana@example.com`")
    hand_over = (f"PATCH {SERVICE}?update_mask=owner", {"owner": "ana@example.com"})
    assert api.refusal(*hand_over, token="anas-token").startswith("403")
    api(*hand_over)
    assert api(f"PATCH {SERVICE}?update_mask=comment", {"comment": "Mine"}, token="anas-token")["comment"] == "Mine"
    api(f"DELETE {SERVICE}", token="anas-token")

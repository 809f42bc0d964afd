"""The workspace's configuration has a fixed set of keys."""

import pytest
from databricks.sdk.errors import BadRequest


def test_an_unknown_key_is_refused_and_nothing_is_set(client):
    conf = client.workspace_conf
    with pytest.raises(BadRequest, match=r'Invalid keys: \["enableBananas"\]'):
        conf.set_status({"enableIpAccessLists": "true", "enableBananas": "true"})
    with pytest.raises(BadRequest, match="Invalid keys"):
        conf.get_status("enableBananas")
    assert conf.get_status("enableIpAccessLists") == {"enableIpAccessLists": None}


@pytest.mark.parametrize(("key", "right"), [("enableIpAccessLists", "TRue"), ("maxTokenLifetimeDays", "90")])
def test_a_value_is_checked_and_is_in_the_inventory_until_it_is_reset(client, fake_workspace, key, right):
    with pytest.raises(BadRequest, match="Some values are not allowed"):
        client.workspace_conf.set_status({key: "banana"})
    client.workspace_conf.set_status({key: right})
    assert client.workspace_conf.get_status(key) == {key: right}
    assert ("workspace conf", key) in fake_workspace.workspace.inventory()
    client.workspace_conf.set_status({key: ""})
    assert ("workspace conf", key) not in fake_workspace.workspace.inventory()

"""The official provider compares a token's expiry with real time. This test needs that provider."""

from support import module


def test_a_token_with_a_lifetime_lasts_until_the_fakes_clock_ends_it(fake_workspace, tofu, tmp_path):
    deployment = tofu(module(tmp_path, 'resource "databricks_token" "t" { lifetime_seconds = 3600 }'))
    assert deployment.provider.kind == "official", "run `make test-official`"
    assert deployment.apply().counts == "+1 ~0 -0"

    fake_workspace.clock.advance("1h")
    assert deployment.plan().created == ["databricks_token.t"]

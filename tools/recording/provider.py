"""This module finds the official provider, in the version that our records are made with."""

from fake_databricks.core.errors import SetupError
from tofu_harness.provider.choice import RECORDED_VERSION, choose_provider, provider_setting
from tofu_harness.tofu.toolchain import find_tofu


def official_provider() -> str:
    """Return the provider setting that runs the official provider in the recorded version."""
    setting = provider_setting(None)
    if setting in ("auto", "builtin"):
        setting = "official"
    provider = choose_provider(setting, find_tofu(), [RECORDED_VERSION])
    if provider.version != RECORDED_VERSION:
        raise SetupError(f"recordings are made with {RECORDED_VERSION}, not with {provider}")
    return setting

"""This module has the rules for the lifetimes of the tokens that an application gets."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, required

_MAX_SESSION_MINUTES = 525_600


def has_sound_lifetimes(integration: Json) -> None:
    if "token_access_policy" not in integration:
        return
    policy = integration["token_access_policy"]
    access_minutes = required(policy, "access_token_ttl_in_minutes", "token_access_policy.")
    refresh_minutes = required(policy, "refresh_token_ttl_in_minutes", "token_access_policy.")
    if not 0 < access_minutes <= refresh_minutes:
        raise InvalidParameter("An access token must have a lifetime, and a refresh token one that is no shorter.")
    if session_minutes := policy.get("absolute_session_lifetime_in_minutes"):
        if not policy.get("enable_single_use_refresh_tokens"):
            raise InvalidParameter("absolute_session_lifetime_in_minutes needs enable_single_use_refresh_tokens.")
        if not refresh_minutes <= session_minutes <= _MAX_SESSION_MINUTES:
            raise InvalidParameter("A session must last at least as long as a refresh token, and at most a year.")

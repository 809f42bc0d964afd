"""This module takes secrets out of the few kept fields that are both needed and known to be used for them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from fake_databricks.capture.gaps import GapKind, Gaps
from fake_databricks.core import masking
from fake_databricks.core.json_objects import Json
from fake_databricks.core.secrecy import forms

_HARMLESS_SPARK_SETTINGS = (
    "spark.master",
    "spark.databricks.cluster.profile",
    "spark.databricks.repl.allowedLanguages",
    "spark.sql.shuffle.partitions",
    "spark.sql.session.timeZone",
)
_HARMLESS_VALUE = re.compile(r"(?i:true|false)|\{\{secrets/[^{}]+\}\}|")
_ATTRIBUTES_WITH_SECRETS = ("spark_conf.", "spark_env_vars.", "docker_image.basic_auth.")
_POLICY_TEXTS = ("definition", "policy_family_definition_overrides")
_URL = re.compile(r"://[^\s\"]++")
_QUERY = re.compile(r"\?[\w.-]++=[^\\]*+")


def harmless_spark_conf(spark_conf: Json) -> Json:
    return {key: value for key, value in spark_conf.items() if _is_harmless(key, value)}


def _is_harmless(key: str, value: object) -> bool:
    return key in _HARMLESS_SPARK_SETTINGS or bool(_HARMLESS_VALUE.fullmatch(str(value)))


def withhold_policy_secrets(policy: Json, gaps: Gaps) -> None:
    """Takes out each rule that may hold a secret. A text with no such rule stays as it is, byte for byte."""
    for field in _POLICY_TEXTS:
        try:
            rules = dict(json.loads(policy.get(field) or "{}"))
        except (ValueError, TypeError):
            gaps.add(GapKind.WITHHELD, f"a {field} that is no JSON object, of the policy", policy["name"])
            del policy[field]
            continue
        withheld = [attribute for attribute, rule in rules.items() if _may_hold_a_secret(attribute, rule)]
        for attribute in withheld:
            gaps.add(GapKind.WITHHELD, f"rules of the policy '{policy['name']}'", attribute)
            del rules[attribute]
        if withheld:
            policy[field] = json.dumps(rules)


def _may_hold_a_secret(attribute: str, rule: object) -> bool:
    if masked(rule, {}) != rule:  # In the policy's text, an escape could hide a signature or a token.
        return True
    if not attribute.startswith(_ATTRIBUTES_WITH_SECRETS):
        return False
    if not isinstance(rule, dict):
        return True
    values = [rule[name] for name in ("value", "defaultValue", "pattern") if name in rule]
    listed = rule.get("values", [])
    values += listed if isinstance(listed, list) else [listed]
    return not all(_is_harmless(attribute.removeprefix("spark_conf."), value) for value in values)


def masked(value: Any, credentials: Mapping[str, str]) -> Any:
    """Hides the secrets in each text. A URL loses its login and its query altogether, so that it stays a URL."""

    def masked_text(text: str) -> str:
        text = masking.without_escapes(text.encode(errors="replace").decode())
        for login in (forms.PASSWORD_IN_URL, forms.TOKEN_IN_URL):
            text = login.sub(lambda url: url[0].partition("://")[0] + "://", text)
        return masking.clean(_URL.sub(lambda url: _QUERY.sub("", url[0]), text), credentials)

    return masking.map_texts(masked_text, value)

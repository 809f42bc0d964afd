"""This module has the policy families. Each has the main rules of Databricks' family, and not all of them."""

import json
from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from fake_databricks.resources.collection import Collection

VERSION = 1


class PolicyFamily(NamedTuple):
    """A family is a definition that policies inherit. A furnished workspace has a policy of each family's name."""

    name: str
    description: str
    rules: Json


def _fixed(value: object) -> Json:
    return {"type": "fixed", "value": value}


def _by_default(value: object) -> Json:
    return {"type": "unlimited", "defaultValue": value, "isOptional": True}


_ALL_PURPOSE = {"cluster_type": _fixed("all-purpose")}
FAMILIES = {
    "personal-vm": PolicyFamily(
        "Personal Compute",
        "A single machine for one person.",
        _ALL_PURPOSE
        | {
            "spark_version": _by_default("auto:latest-ml"),
            "num_workers": _fixed(0),
            "spark_conf.spark.databricks.cluster.profile": _fixed("singleNode"),
            "autotermination_minutes": _by_default(4320),
        },
    ),
    "power-user": PolicyFamily(
        "Power User Compute",
        "Several machines for one person.",
        _ALL_PURPOSE | {"spark_version": _by_default("auto:latest-ml")},
    ),
    "shared-compute": PolicyFamily(
        "Shared Compute",
        "Several machines that a team shares.",
        _ALL_PURPOSE | {"spark_version": _by_default("auto:latest-lts")},
    ),
    "shared-data-science": PolicyFamily(
        "Legacy Shared Compute",
        "Several machines that a team shares, without Unity Catalog.",
        _ALL_PURPOSE | {"spark_version": _by_default("auto:latest-ml")},
    ),
    "job-cluster": PolicyFamily(
        "Job Compute",
        "Machines that last for one run of a job.",
        {"cluster_type": _fixed("job"), "spark_version": _by_default("auto:latest-lts")},
    ),
}


def rules_of(policy: Json) -> Json:
    """Gives a policy's rules by attribute. An override takes the place of its family's whole rule."""
    family = FAMILIES.get(policy.get("policy_family_id", ""))
    if family is None or policy.get("definition"):
        return _parsed(policy.get("definition"))
    return family.rules | _parsed(policy.get("policy_family_definition_overrides"))


def add_default_policies(policies: Collection) -> None:
    for family_id, family in FAMILIES.items():
        policy = policies.create(
            {"name": family.name, "description": family.description, "policy_family_id": family_id}
        )
        policies.set_fields(policy["policy_id"], is_default=True, creator_user_name=None)


def _parsed(text: str | None) -> Json:
    """An old store may hold overrides that are no JSON object."""
    try:
        rules = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return {}
    return rules if isinstance(rules, dict) else {}

"""This module invents the definition of a cluster policy that a module looks up."""

import json

from tofu_harness.invent.blanks import World
from tofu_harness.invent.values import Topic, invent, snake_case, word_for
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.usage.model import Usage, merged
from tofu_harness.usage.tracing import Trace

_TYPE_BY_FIELD = {"value": "fixed", "values": "allowlist", "minValue": "range", "maxValue": "range"}


def policy_definition(copy: WorkingCopy, trace: Trace, world: World) -> str:
    """The policy limits nothing but the attributes whose rules the module reads."""
    read = merged(
        trace.of_instance(module, "data", body).at("definition").decoded
        for module in copy.modules.values()
        for body in module.bodies("data", 2)
        if body.labels[0] == "databricks_cluster_policy"
    )
    definition = {}
    for attribute, usage in read.fields.items():
        rule = invent(Topic(snake_case(attribute), word_for(attribute), attribute), Usage(fields=usage.fields), world)
        kind = next((kind for field, kind in _TYPE_BY_FIELD.items() if field in usage.fields), "unlimited")
        definition[attribute] = (rule if usage.fields else {}) | {"type": kind}
    return json.dumps(definition)

"""This module reads the settings that a request gives a job or a submitted run, beyond what their shape says."""

from collections.abc import Iterator

from fake_databricks.api.http.exchange import current_exchange
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.core.operations import table_of, widened
from fake_databricks.core.shapes import conform_request
from fake_databricks.declarations.compute.sizes import has_a_possible_size
from fake_databricks.services.compute.policy_families import rules_of
from fake_databricks.services.compute.policy_rules import with_presets
from fake_databricks.services.jobs.definition.defaults import LEGACY_TASK_FIELDS
from fake_databricks.services.jobs.definition.fields import all_tasks
from fake_databricks.workspace import Workspace

_OLDER_FIELDS = (*LEGACY_TASK_FIELDS, "access_control_list")
_DURATION_TARGETS = ("NO_FLEXIBILITY", "4h", "12h", "24h", "72h")


def checked_settings(workspace: Workspace, sent: Json) -> Json:
    if workspace.state.is_migrating:
        return sent
    settings = sent | _older_fields(sent)
    check_duration_target(workspace, settings)
    for cluster in _new_clusters(settings):
        has_a_possible_size(cluster)
        _apply_policy(workspace, cluster)
    return settings


def check_duration_target(workspace: Workspace, document: Json) -> None:
    """The target only lets a run wait for cheaper compute. None waits here, so each target is met."""
    target = document.get("duration_target")
    if target and target not in _DURATION_TARGETS and not workspace.state.is_migrating:
        raise InvalidParameter(f"duration_target must be one of {', '.join(_DURATION_TARGETS)}.")


def _older_fields(settings: Json) -> Json:
    """Checks the valid fields that the SDK's settings lack, and takes them off the request's unknown ones.

    Those are the task's fields in the shape of version 2.0, and the ACL that Airflow leaves in `new_settings`.
    """
    sent = pick(settings, *_OLDER_FIELDS)
    if not sent:
        return {}
    unknown = current_exchange().unknown_fields
    unknown[:] = [name for name in unknown if name not in sent]
    older_shape = widened("jobs.create", **pick(dict(table_of("jobs").models["jobs.Task"]), *LEGACY_TASK_FIELDS))
    return conform_request(sent, older_shape, unknown, checks_enums=True)


def _new_clusters(settings: Json) -> Iterator[Json]:
    for holder in (settings, *settings.get("job_clusters", ()), *all_tasks(settings)):
        if "new_cluster" in holder:
            yield holder["new_cluster"]


def _apply_policy(workspace: Workspace, cluster: Json) -> None:
    """A job gets its policy's presets only if it asks for them. A policy that the fake lacks may exist elsewhere."""
    if not cluster.get("apply_policy_default_values"):
        return
    policies = workspace.services["cluster-policies"]
    if cluster.get("policy_id", "") in policies:
        cluster.update(with_presets(cluster, rules_of(policies.get(cluster["policy_id"])), takes_defaults=True))

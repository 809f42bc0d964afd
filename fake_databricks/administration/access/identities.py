"""This module says who may make an object run as somebody else, or belong to somebody else. Admins are held to it."""

from fake_databricks.administration.access.compute import sent_job_settings, stored_job_settings, subject_of_job
from fake_databricks.administration.access.demands import Attempt, Demand, text_in
from fake_databricks.core.json_objects import Json
from fake_databricks.core.rules import Subject
from fake_databricks.iam.access_rules import OWNER_CHANGE, RUN_AS_ANOTHER_USER, SERVICE_PRINCIPAL_USE
from fake_databricks.workspace import Workspace

_RESTRICTION = "restrict_workspace_admins"


def restricts_admins(workspace: Workspace) -> bool:
    settings = workspace.services.collections.get("workspace_settings_v2")
    if not settings or _RESTRICTION not in settings:
        return False
    return bool(settings.get(_RESTRICTION).get("value", {}).get("status") == "RESTRICT_TOKENS_AND_JOB_RUN_AS")


def run_as_of_job(attempt: Attempt) -> None:
    name = _run_as_in(sent_job_settings(attempt))
    if not name:
        return
    stored = stored_job_settings(attempt)
    present = _run_as_in(stored)
    if stored and not present:
        present = attempt.workspace.jobs.owner(attempt.arguments["job_id"])
    if name.lower() != present.lower():
        _require_to_run_as(attempt.workspace, name, subject_of_job(attempt))


def run_as_of_pipeline(attempt: Attempt) -> None:
    name = _run_as_in(attempt.arguments)
    if not name:
        return
    stored = attempt.stored("pipelines", "pipeline_id")
    present = _run_as_in(stored)
    if stored and not present:
        present = attempt.workspace.permissions.owner("pipelines", attempt.text("pipeline_id"))
    if name.lower() != present.lower():
        _require_to_run_as(attempt.workspace, name, Subject("pipeline", attempt.text("name")))


def require_to_make_a_token_for(workspace: Workspace, name: str) -> None:
    if restricts_admins(workspace) and _lacks_user_role(workspace, name):
        workspace.judge.broken(SERVICE_PRINCIPAL_USE, _no_user_role(workspace, name), Subject("token", name))


def keeps_its_owner(resource: str, argument: str) -> Demand:
    """`argument` is the new owner of the document that the argument `id` names."""

    def demand(attempt: Attempt) -> None:
        stored = attempt.stored(resource, "id")
        new_owner = attempt.text(argument)
        if stored and new_owner and new_owner != stored.get("owner_user_name"):
            require_to_give_away(attempt.workspace, new_owner, attempt.workspace.services[resource].subject_of(stored))

    return demand


def require_to_give_away(workspace: Workspace, new_owner: str, subject: Subject) -> None:
    identity = workspace.identity
    if not identity.is_admin:
        problem = f"User {identity.caller} is no admin, and so cannot make {new_owner} the owner of {subject}."
        workspace.judge.broken(OWNER_CHANGE, problem, subject)
    elif subject.kind == "job" and new_owner != identity.caller and restricts_admins(workspace):
        problem = f"Admins are restricted in this workspace, and so cannot make {new_owner} the owner of {subject}."
        workspace.judge.broken(OWNER_CHANGE, problem, subject)


def _run_as_in(settings: Json) -> str:
    return text_in(settings, "run_as.service_principal_name") or text_in(settings, "run_as.user_name")


def _require_to_run_as(workspace: Workspace, name: str, subject: Subject) -> None:
    identity = workspace.identity
    if name.lower() == identity.caller.lower():
        return
    is_free_admin = identity.is_admin and not restricts_admins(workspace)
    if identity.acl_field_of(name) == "user_name" and not is_free_admin:
        problem = f"User {identity.caller} cannot set run_as to another user, {name}."
        workspace.judge.broken(RUN_AS_ANOTHER_USER, problem, subject)
    elif _lacks_user_role(workspace, name):
        problem = f"Cannot bind the service principal provided in 'run_as' field. {_no_user_role(workspace, name)}"
        if not is_free_admin:
            workspace.judge.broken(SERVICE_PRINCIPAL_USE, problem, subject)
        elif not _is_in_the_workspace_file(workspace, name):
            # The fake's admin stands for whoever deploys, who may have the role on the whole account.
            workspace.judge.note(SERVICE_PRINCIPAL_USE, problem, subject)


def _is_in_the_workspace_file(workspace: Workspace, application_id: str) -> bool:
    """The file lists no rule sets, so we cannot know who has a role on such a service principal."""
    settings = workspace.settings
    existing = settings.existing.get("service_principals", ())
    listed = (entry[field].value for entry in existing for field in ("applicationId", "application_id"))
    return application_id in (*settings.service_principals, *listed, *workspace.account.existing_principals)


def _lacks_user_role(workspace: Workspace, name: str) -> bool:
    principal = workspace.identity.directory.named(name)
    if principal is None or principal.kind != "ServicePrincipals":
        return False
    return not workspace.account.rule_sets.has_role("servicePrincipals", principal.id, "servicePrincipal.user")


def _no_user_role(workspace: Workspace, name: str) -> str:
    return f"User {workspace.identity.caller} must have the 'servicePrincipal.user' role on {name}."


DEMANDS_OF_EVERYBODY: dict[str, Demand] = {
    "jobs.create": run_as_of_job,
    "jobs.reset": run_as_of_job,
    "jobs.update": run_as_of_job,
    "jobs.submit": run_as_of_job,
    "pipelines.create": run_as_of_pipeline,
    "pipelines.update": run_as_of_pipeline,
}

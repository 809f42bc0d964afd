"""These routes serve the Command Execution API, which runs commands in a context on a cluster."""

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("commands", "/api/1.2")


def _as_strings(arguments: Json) -> Json:
    """This takes the place of a shape, since the SDK's models lack this API's camel-case names."""
    return {name: str(value) for name, value in arguments.items()}


@api.serves("POST contexts/create")
def open_context(workspace: Workspace, arguments: Json) -> Json:
    return {"id": workspace.cluster_commands.open_context(_as_strings(arguments))}


@api.serves("GET contexts/status")
def context_status(workspace: Workspace, arguments: Json) -> Json:
    workspace.cluster_commands.context(_as_strings(arguments))
    return {"id": arguments["contextId"], "status": "Running"}


@api.serves("POST contexts/destroy")
def close_context(workspace: Workspace, arguments: Json) -> None:
    workspace.cluster_commands.close_context(_as_strings(arguments))


@api.serves("POST commands/execute")
def run_command(workspace: Workspace, arguments: Json) -> Json:
    return {"id": workspace.cluster_commands.run_command(_as_strings(arguments), workspace.identity.caller)}


@api.serves("GET commands/status")
def command_status(workspace: Workspace, arguments: Json) -> Json:
    return workspace.cluster_commands.command(_as_strings(arguments))

"""Some clients send arguments that the API has and the SDK's method lacks. This module adds them to an operation."""

from fake_databricks.core.operations import FieldType, Operation, find_operation


def widened(method: str, **arguments: FieldType) -> Operation:
    """Gives an operation such as `workspace.export`, with further arguments or other types for some."""
    operation = find_operation(method)
    return operation._replace(arguments={**operation.arguments, **arguments})

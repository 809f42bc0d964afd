"""This module has the one shape in which every kind of grant, permission, role and membership is listed."""

from typing import NamedTuple

from fake_databricks.core.rules import Subject


class HeldPrivilege(NamedTuple):
    """This is one thing that one principal was given on one object. What follows from it by inheritance is not."""

    principal: str
    name: str
    """The API's own word, such as `SELECT` or `CAN_VIEW`, or else `OWNER` or `MEMBER`."""
    on: Subject
    object_id: str = ""
    """An object that can be renamed has this, which stays the same."""
    workspace: str = ""
    """The name of the workspace in which it holds, unless that is the first one, or it holds in all."""

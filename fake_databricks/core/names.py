"""These functions say what Databricks accepts as an object's name or as a workspace path."""

import re

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.limits import MAX_PATH_DEPTH

_FORBIDDEN = re.compile(r"[. /\x00-\x1f\x7f]")


def name_problem(name: str) -> str | None:
    if not 0 < len(name) <= 255 or _FORBIDDEN.search(name):
        return (
            f'"{name[:300]}" is not a valid name. A name has 1 to 255 characters, '
            "and no spaces, periods, forward slashes or control characters."
        )
    return None


def path_parts(path: str) -> tuple[str, ...]:
    """`/Workspace/x` and `/x` are one object."""
    if not path.startswith("/"):
        raise InvalidParameter(f"Path ({path}) doesn't start with '/'")
    parts = tuple(part for part in path.split("/") if part)
    if len(parts) > MAX_PATH_DEPTH or "." in parts or ".." in parts:
        raise InvalidParameter(f"Path ({path}) is not valid: it holds '.', '..' or more than {MAX_PATH_DEPTH} names.")
    return parts[1:] if parts[:1] == ("Workspace",) else parts

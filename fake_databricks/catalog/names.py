"""What Unity Catalog accepts as the name of an object."""

import re

_FORBIDDEN = re.compile(r"[. /\x00-\x1f\x7f]")


def name_problem(name: str) -> str | None:
    if not 0 < len(name) <= 255 or _FORBIDDEN.search(name):
        return (
            f'"{name[:300]}" is not a valid name. A name has 1 to 255 characters, '
            "and no spaces, periods, forward slashes or control characters."
        )
    return None

"""This module compiles a pattern on its first use. Compiling all that look for secrets would slow each start."""

import re
from typing import cast


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Use its methods, such as `search`. The functions of `re` do not take it."""
    return cast(re.Pattern[str], _LazyPattern(source, flags))


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """Python asks here only for what the object lacks, so a later call costs nothing extra."""
        method = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, method)
        return method

"""Ids that look random and are not."""

import hashlib
import uuid
from collections import Counter


class Ids:
    """An id follows from what it is for, so clients that race each other get the same ids on every run."""

    def __init__(self) -> None:
        self._drawn: Counter[bytes] = Counter()

    def _draw(self, purpose: tuple[object, ...]) -> bytes:
        seed = hashlib.sha256(ascii(purpose).encode()).digest()
        self._drawn[seed] += 1
        return hashlib.sha256(seed + self._drawn[seed].to_bytes(8)).digest()

    def number(self, *purpose: object) -> int:
        """Fifteen digits, as jobs and runs have."""
        return 10**14 + int.from_bytes(self._draw(purpose)) % (9 * 10**14)

    def uuid(self, *purpose: object) -> str:
        return str(uuid.UUID(bytes=self._draw(purpose)[:16], version=4))

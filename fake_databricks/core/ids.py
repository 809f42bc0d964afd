"""Ids that look random and are not."""

import hashlib
import uuid
from collections import Counter


def _seed(purpose: tuple[object, ...]) -> bytes:
    return hashlib.sha256(ascii(purpose).encode()).digest()


def _digest(seed: bytes, count: int) -> bytes:
    return hashlib.sha256(seed + count.to_bytes(8)).digest()


def _fifteen_digits(digest: bytes) -> int:
    return 10**14 + int.from_bytes(digest) % (9 * 10**14)


class Ids:
    """An id follows from what it is for, so clients that race each other get the same ids on every run."""

    def __init__(self) -> None:
        self._drawn: Counter[bytes] = Counter()

    def _draw(self, purpose: tuple[object, ...]) -> bytes:
        seed = _seed(purpose)
        self._drawn[seed] += 1
        return _digest(seed, self._drawn[seed])

    def number(self, *purpose: object) -> int:
        """Fifteen digits, as jobs and runs have. Each call gives another."""
        return _fifteen_digits(self._draw(purpose))

    def derived(self, *purpose: object) -> int:
        """The first that `number` would give, for a purpose that is itself unique. Nothing is remembered."""
        return _fifteen_digits(_digest(_seed(purpose), 1))

    def uuid(self, *purpose: object) -> str:
        return str(uuid.UUID(bytes=self._draw(purpose)[:16], version=4))

"""This module makes ids that look random, but are the same on every run.

An id is a hash of its purpose, such as `("table", "main.sales", "orders")`. The purpose is hashed as `ascii()` writes
it, so changing its words, their order or their types changes the id. Users' tests and stores hold these ids.
"""

import hashlib
import uuid
from collections.abc import Iterator

from fake_databricks.core.state import State, Table

_SMALLEST_NUMBER = 10**14
_COUNT_OF_NUMBERS = 9 * 10**14
_UUID_BYTES = 16
_KEY_BYTES = 16


def _digest(seed: bytes, count: int) -> bytes:
    return hashlib.sha256(seed + count.to_bytes(8)).digest()


def _fifteen_digits(digest: bytes) -> int:
    return _SMALLEST_NUMBER + int.from_bytes(digest) % _COUNT_OF_NUMBERS


def _as_uuid(digest: bytes) -> str:
    return str(uuid.UUID(bytes=digest[:_UUID_BYTES], version=4))


class Ids:
    """This gives out a workspace's ids. Each follows from its purpose, so racing clients always get the same ones.

    Each workspace but the first has a `salt`, so that the same purpose gives it other ids.
    """

    def __init__(self, draws_by_seed: Table[str, int], salt: str = "") -> None:
        self._draws_by_seed = draws_by_seed
        self._salt = salt

    def _seed(self, purpose: tuple[object, ...]) -> bytes:
        return hashlib.sha256((self._salt + ascii(purpose)).encode()).digest()

    def _draw(self, purpose: tuple[object, ...]) -> bytes:
        seed = self._seed(purpose)
        return _digest(seed, self._count_draw(seed[:_KEY_BYTES].hex()))

    def _count_draw(self, key: str) -> int:
        count = self._draws_by_seed.get(key, 0) + 1
        self._draws_by_seed[key] = count
        return count

    def number(self, *purpose: object) -> int:
        """Gives a number of fifteen digits, as jobs and runs have. Each call gives another."""
        return _fifteen_digits(self._draw(purpose))

    def derived(self, *purpose: object) -> int:
        """Gives the first number that `number` would give, on every call. It suits a purpose that is unique."""
        return _fifteen_digits(_digest(self._seed(purpose), 1))

    def uuid(self, *purpose: object) -> str:
        """Gives a UUID. Each call gives another."""
        return _as_uuid(self._draw(purpose))

    def past_uuids(self, *purpose: object) -> Iterator[str]:
        """Gives every UUID that `uuid` has given for a purpose, the latest first."""
        seed = self._seed(purpose)
        draws = self._draws_by_seed.get(seed[:_KEY_BYTES].hex(), 0)
        for count in range(draws, 0, -1):
            yield _as_uuid(_digest(seed, count))


class ShortLivedIds(Ids):
    """These are the ids of things that are soon forgotten, such as statements. They leave no history behind.

    Only the `remembered` latest purposes keep their count of draws. Any other purpose starts above the highest count
    that was forgotten, so that no id is given twice.
    """

    def __init__(self, state: State, name: str, remembered: int) -> None:
        super().__init__(state.table(name, str, int), state.scope_name)
        self._name = name
        self._counters = state.counters
        self._remembered = remembered

    def _count_draw(self, key: str) -> int:
        highest_forgotten = self._counters.get(self._name, 0)
        count = self._draws_by_seed.pop(key, highest_forgotten) + 1
        self._draws_by_seed[key] = count
        if len(self._draws_by_seed) > self._remembered:
            oldest_key = next(iter(self._draws_by_seed))
            self._counters[self._name] = max(highest_forgotten, self._draws_by_seed.pop(oldest_key))
        return count
